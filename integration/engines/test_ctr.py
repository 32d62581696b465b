"""containerd, through its own client."""

import pytest

from testbed import probes
from testbed.process import wait_for
from testbed.terminal import Terminal


def test_streams_and_status_are_the_workloads_own(ctr):
    result = ctr.shell('read line; echo "got $line"; echo err >&2; exit 7', "--rm", stdin="hello\n")
    assert (result.status, result.stdout, result.stderr) == (7, "got hello\n", "err\n")


def test_the_container_is_confined(ctr):
    assert ctr.control.shell(probes.CONFINEMENT).checked().stdout != probes.CONFINED
    assert ctr.shell(probes.CONFINEMENT).stdout == probes.CONFINED


def test_ctrl_c_arrives_once(ctr):
    args = ctr.run_args(ctr.new_id(), ["sh", "-c", probes.COUNT_INTERRUPTS], "--tty")
    probes.assert_ctrl_c_arrives_once(*ctr.argv(*args))


def test_a_missing_command_is_named(ctr):
    result = ctr.call(*ctr.run_args(ctr.new_id(), ["no-such-program"]), check=False)
    assert result.status != 0
    assert "no-such-program" in result.stderr and "executable file not found" in result.stderr


@pytest.mark.parametrize("option", ["--annotation=dev.cordon.deadline=1s", "--env=CORDON_DEADLINE=1s"])
def test_the_deadline_gives_123(ctr, option):
    assert ctr.shell("sleep 10", option).status == 123


def test_passing_the_memory_limit_gives_124(ctr):
    assert ctr.shell(probes.MEMORY_HOG, "--memory-limit", 32 << 20).status == 124


def test_exec_has_its_own_output_and_status(ctr):
    result = ctr.exec(ctr.start("exec sleep 600"), "echo out; exit 9")
    assert (result.status, result.stdout) == (9, "out\n")


def test_exec_is_confined(ctr):
    assert ctr.exec(ctr.control.start("exec sleep 600"), probes.CONFINEMENT).checked().stdout != probes.CONFINED
    assert ctr.exec(ctr.start("exec sleep 600"), probes.CONFINEMENT).stdout == probes.CONFINED


@pytest.mark.parametrize("options, status", [([], 7), (["--all"], 7), (["--signal=KILL"], 137)])
def test_kill_ends_the_task(ctr, options, status):
    task = ctr.new_id()
    with Terminal(*ctr.argv(*ctr.run_args(task, ["sh", "-c", probes.STOPPABLE]))) as client:
        client.expect("ready")
        ctr.call("task", "kill", *options, task)
        assert client.finish() == status


def test_pause_and_resume(ctr):
    task = ctr.start("exec sleep 600")
    ctr.call("task", "pause", task)
    assert ctr.status(task) == "PAUSED"
    ctr.call("task", "resume", task)
    assert ctr.exec(task, "echo awake").stdout == "awake\n"


def test_ps_and_metrics_count_the_workload(ctr, workdir):
    log = workdir / "log"
    task = ctr.start(probes.SIX_PROCESSES, "--log-uri", f"file://{log}")
    wait_for(lambda: log.exists() and "ready" in log.read_text(), "the task's log")
    assert len(ctr.call("task", "ps", task).stdout.splitlines()[1:]) in (6, 7)  # the guardian may be counted
    rows = [line.split() for line in ctr.call("task", "metrics", task).stdout.splitlines()]
    assert ["pids.current", "6"] in rows or ["pids.current", "7"] in rows


def test_a_task_removed_by_force_can_start_again(ctr):
    task = ctr.start("exec sleep 600")
    ctr.call("task", "delete", "--force", task)
    assert ctr.status(task) is None
    ctr.call("task", "start", "--detach", task)
    assert ctr.status(task) == "RUNNING"
