"""The timekeeper: where a CPU quota can hold the guardian back, the deadline does not wait for it."""

import os
import signal
import subprocess

import pytest

from contract.support import IDLE, seconds, started
from testbed import leftovers
from testbed.process import wait_for

HALF_A_CPU = {"quota": 50_000, "period": 100_000}


def timekeepers():
    return [int(each.split()[0]) for each in leftovers.processes() if each.endswith("(cordon-timer)")]


def held_back(runtime, bundle, by_update=False):
    """A stopped guardian stands in for a throttled one, which the scheduler may let run at any time."""
    bundle.deadline(seconds(0.8))
    container = started(runtime, bundle if by_update else bundle.limit(cpu=HALF_A_CPU), IDLE)
    if by_update:
        runtime.call("update", "--cpu-quota", HALF_A_CPU["quota"], container.id)
    os.kill(container.pid, signal.SIGSTOP)
    return container, wait_for(timekeepers, "a timekeeper")[0]


def workloads():
    return {each.split()[0] for each in leftovers.processes() if "(cordon" not in each}


@pytest.mark.parametrize("by_update", [False, True])
def test_the_workload_ends_while_the_guardian_is_held_back(runtime, make_bundle, by_update):
    _, timekeeper = held_back(runtime, make_bundle(), by_update)
    os.kill(timekeeper, signal.SIGKILL)
    spared = workloads()
    container, _ = held_back(runtime, make_bundle(), by_update)
    wait_for(lambda: workloads() == spared, "the second workload alone to end")
    assert spared
    os.kill(container.pid, signal.SIGCONT)
    assert container.wait() == 123 and "the deadline" in container.stderr


def test_there_is_one_and_it_does_not_outlive_delete(runtime, bundle):
    container = started(runtime, bundle.limit(cpu=HALF_A_CPU), IDLE)
    runtime.call("update", "--cpu-quota", 40_000, container.id)
    [timekeeper] = wait_for(timekeepers, "a timekeeper")
    wait_for(lambda: len(os.listdir(f"/proc/{timekeeper}/fd")) == 1, "it to hold only the guardian's pidfd")
    os.kill(timekeeper, signal.SIGSTOP)
    container.delete("--force")
    assert leftovers.find(runtime, bundle) == {}


def test_a_paused_container_stays_paused(runtime, bundle):
    container = started(runtime, bundle.limit(cpu=HALF_A_CPU).deadline(seconds(0.6)), IDLE)
    runtime.call("pause", container.id)
    wait_for(lambda: not timekeepers(), "the deadline")
    assert container.state()["status"] == "paused"
    runtime.call("resume", container.id)
    assert container.wait() == 123


def test_a_foreground_run_has_one_too(runtime, bundle):
    argv = runtime.argv("run", "--bundle", bundle.limit(cpu=HALF_A_CPU).command("cat").save(), runtime.new_id())
    with subprocess.Popen(argv, stdin=subprocess.PIPE) as run:
        wait_for(timekeepers, "a timekeeper")
    assert run.returncode == 0 and leftovers.find(runtime, bundle) == {}
