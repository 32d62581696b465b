"""Callers that collide or die."""

import json
import random
import subprocess
import time

from testbed.leftovers import processes
from testbed.process import TIMEOUT, wait_for


def spawn(runtime, *args):
    return subprocess.Popen(runtime.argv(*args), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                            stderr=subprocess.DEVNULL)


def statuses(callers):
    return sorted(caller.wait(TIMEOUT) for caller in callers)


def test_one_of_several_creates_and_starts_wins(runtime, bundle, leftovers):
    path, name = bundle.command("sleep", "100").save(), runtime.new_id()
    for _ in range(5):
        assert statuses([spawn(runtime, "create", "-b", path, name) for _ in range(4)]) == [0, 125, 125, 125]
        assert statuses([spawn(runtime, "start", name) for _ in range(3)]) == [0, 1, 1]
        assert json.loads(runtime.call("state", name).stdout)["status"] == "running"
        assert statuses([spawn(runtime, "delete", "--force", name) for _ in range(3)]) == [0, 0, 0]
        assert leftovers(bundle) == []


def test_two_ids_cannot_share_a_cgroup(runtime, bundle, leftovers):
    path, names = bundle.command("sleep", "100").save(), [runtime.new_id(), runtime.new_id()]
    for _ in range(10):
        assert statuses([spawn(runtime, "create", "-b", path, name) for name in names]) == [0, 125]
        (winner,) = runtime.call("list", "-q").stdout.split()
        runtime.call("start", winner)
        runtime.call("delete", "--force", winner)
        assert leftovers(bundle) == []


def test_delete_force_clears_up_after_a_create_killed_at_any_moment(runtime, bundle, leftovers):
    path, name = bundle.save(), runtime.new_id()
    began = time.monotonic()
    assert spawn(runtime, "create", "-b", path, name).wait(TIMEOUT) == 0
    duration = time.monotonic() - began
    runtime.call("delete", name)
    interrupted = 0
    for _ in range(80):
        create = spawn(runtime, "create", "-b", path, name)
        time.sleep(duration * random.random() ** 2)
        create.kill()
        interrupted += create.wait() != 0 and (runtime.root / name).exists()
        assert runtime.call("delete", "--force", name).output == ""
        assert leftovers(bundle) == []
    assert interrupted
    wait_for(lambda: not processes(), "every process to end", timeout=10)


def test_delete_force_during_a_create_leaves_all_or_nothing(runtime, bundle, leftovers):
    path, name = bundle.save(), runtime.new_id()
    for _ in range(30):
        create = spawn(runtime, "create", "-b", path, name)
        time.sleep(random.uniform(0, 0.004))
        runtime.call("delete", "--force", name)
        assert create.wait(TIMEOUT) in (0, 125)
        if runtime.call("list", "-q").stdout:
            runtime.call("start", name)
            runtime.call("delete", "--force", name)
        assert leftovers(bundle) == []
