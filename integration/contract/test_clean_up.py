"""Clean-up: no process, cgroup, mount or state outlives `delete`, whenever the runtime was killed."""

import subprocess
import time

import pytest

from contract.support import add_hook, contained_processes
from testbed.leftovers import find
from testbed.process import wait_for


def leftovers(runtime, bundle):
    return set(find(runtime, bundle))


@pytest.mark.parametrize("status", ["created", "running", "paused", "stopped"])
def test_delete_leaves_nothing(runtime, greedy, workdir, status):
    greedy.bind(workdir, "/work", "rshared").linux["rootfsPropagation"] = "rshared"
    container = runtime.create(greedy.shell("exit" if status == "stopped" else "setsid sleep 600 & exec sleep 600"))
    assert leftovers(runtime, greedy) == {"process", "cgroup", "state"}
    if status != "created":
        container.start()
    if status == "paused":
        runtime.call("pause", container.id)
    wait_for(lambda: container.state()["status"] == status, f"a {status} container")
    container.delete("--force")
    wait_for(lambda: not contained_processes(), "the guardian to be reaped", timeout=1)
    assert leftovers(runtime, greedy) == set()


def test_run_leaves_nothing(runtime, greedy):
    runtime.run(greedy.shell("setsid sleep 600 &")).checked()
    assert leftovers(runtime, greedy) == set()


def test_a_create_that_dies_in_a_hook_is_cleaned_up(runtime, bundle):
    container = runtime.create(add_hook(bundle, "createRuntime", "kill -KILL $PPID"), check=False)
    assert container.creation.status == -9
    assert {"cgroup", "state"} <= leftovers(runtime, bundle)
    container.delete("--force")
    wait_for(lambda: not leftovers(runtime, bundle), "the guardian to be reaped", timeout=1)


def test_a_create_that_hangs_in_a_hook_is_cleaned_up(runtime, bundle, workdir):
    add_hook(bundle, "createRuntime", f"touch {workdir}/begun; exec sleep 600")
    name = runtime.new_id()
    with subprocess.Popen(runtime.argv("create", "--bundle", bundle.save(), name), stdin=subprocess.DEVNULL) as hanging:
        wait_for((workdir / "begun").exists, "the hook")
        runtime.call("delete", "--force", name)
        assert hanging.wait(timeout=10) == 125
    assert not leftovers(runtime, bundle)


@pytest.mark.parametrize("verb", ["create", "run", "delete"])
def test_a_runtime_killed_at_any_moment_is_cleaned_up(runtime, bundle, verb):
    bundle.shell("exec sleep 600")
    began = time.monotonic()
    runtime.create(bundle).delete("--force")
    whole = time.monotonic() - began
    steps = 16
    for step in range(steps):
        name = runtime.start(bundle).id if verb == "delete" else runtime.new_id()
        options = ["--force"] if verb == "delete" else ["--bundle", bundle.path]
        with subprocess.Popen(runtime.argv(verb, *options, name), stdin=subprocess.DEVNULL) as victim:
            time.sleep(whole * (step / steps) ** 2)  # most densely at the beginning
            victim.kill()
        runtime.call("delete", "--force", name)
        assert leftovers(runtime, bundle) <= {"process"}, f"killed at step {step}"
        # A guardian that had not reached its cgroup ends by itself.
        wait_for(lambda: not contained_processes(), "the last process to end", timeout=5, interval=0.002)
