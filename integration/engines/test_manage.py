"""The commands of Docker and Podman that act on a running container."""

import time
from pathlib import Path

import pytest

from testbed import cgroups, probes
from testbed.process import wait_for
from testbed.terminal import Terminal

TICKER = "echo ready; while :; do echo tick; sleep 0.05; done"


def start_ready(engine, script, *options):
    name = engine.start(script, *options)
    engine.wait_for_output(name, "ready")
    return name


def pid_of(engine, name):
    return engine.inspect(name)["State"]["Pid"]


def memory_limit(engine, name):
    folder = cgroups.of_process(pid_of(engine, name), "memory")
    return int((folder / ("memory.max" if cgroups.is_v2() else "memory.limit_in_bytes")).read_text())


def test_logs_hold_both_streams_and_nothing_else(engine):
    name = engine.start("echo out; echo err >&2")
    assert engine.wait(name) == 0
    logs = engine.call("logs", name)
    assert (logs.stdout, logs.stderr) == ("out\n", "err\n")


def test_attach_joins_the_terminal(engine):
    name = start_ready(engine, 'echo ready; read line; echo "got $line"; read line; exit 6', "-it")
    with Terminal(*engine.argv("attach", name)) as terminal:
        terminal.type("hello\r")
        terminal.expect("got hello")
        terminal.type("\r")
        terminal.finish()
    assert engine.wait(name) == 6


def test_stop_reaches_the_workloads_handler(engine):
    name = start_ready(engine, probes.STOPPABLE)
    engine.call("stop", "-t", 30, name)
    assert engine.wait(name) == 7


def test_stop_ends_a_workload_that_has_no_handler(engine):
    name = start_ready(engine, "echo ready; exec sleep 600")
    engine.call("stop", "-t", 5, name)
    assert engine.wait(name) == 143


def test_stop_kills_a_workload_that_ignores_it(engine):
    name = start_ready(engine, "trap '' TERM; echo ready; sleep 600")
    engine.call("stop", "-t", 1, name)
    assert engine.wait(name) == 137


def test_kill_delivers_the_named_signal_and_then_sigkill(engine):
    name = start_ready(engine, f"trap 'echo got USR1' USR1; {probes.STOPPABLE}")
    engine.call("kill", "--signal=USR1", name)
    engine.wait_for_output(name, "got USR1")
    engine.call("kill", name)
    assert engine.wait(name) == 137


def test_restart_runs_the_same_container_again(engine):
    name = start_ready(engine, probes.STOPPABLE)
    before = pid_of(engine, name)
    engine.call("restart", name)
    wait_for(lambda: engine.logs(name).count("ready") == 2, "a second start")
    assert pid_of(engine, name) not in (0, before)


def test_pause_stops_the_work_until_unpause(engine):
    name = start_ready(engine, TICKER)
    engine.call("pause", name)
    assert engine.inspect(name)["State"]["Paused"]
    time.sleep(0.5)  # for the last lines to reach the log
    frozen = engine.logs(name)
    time.sleep(0.5)
    assert engine.logs(name) == frozen
    engine.call("unpause", name)
    wait_for(lambda: engine.logs(name) != frozen, "the work to go on")


def test_update_changes_a_limit(engine):
    name = engine.start("exec sleep 600", "--memory=64m")
    for mebibytes in (32, 256):
        engine.call("update", f"--memory={mebibytes}m", f"--memory-swap={mebibytes}m", name)
        assert memory_limit(engine, name) == mebibytes << 20
    # Podman 5 sends a lone deny-all device rule with each update.
    engine.exec(name, "head -c 1 /dev/zero >/dev/null").checked()


def test_update_cannot_pass_the_ceiling(engine):
    def after_update(each):
        name = each.start("exec sleep 600", "--memory=64m")
        each.call("update", "--memory=16g", "--memory-swap=16g", name)
        return memory_limit(each, name)

    assert after_update(engine.control) == 16 << 30
    assert 64 << 20 < after_update(engine) <= 4 << 30


def test_top_lists_every_process(engine):
    name = engine.start("sleep 601 & exec sleep 602")
    wait_for(lambda: all(f"sleep {n}" in engine.call("top", name).stdout for n in (601, 602)), "both processes in top")


def test_stats_count_the_workload(engine):
    name = start_ready(engine, probes.SIX_PROCESSES, "--memory=64m")
    pids, memory = engine.call("stats", "--no-stream", "--format={{.PIDs}} {{.MemUsage}}", name).stdout.split(" ", 1)
    assert int(pids) in (6, 7)  # the guardian may be counted
    assert memory.split("/")[1].strip() in ("64MiB", "67.11MB")


@pytest.mark.parametrize("paused", [False, True], ids=["running", "paused"])
def test_forced_removal_leaves_nothing(engine, paused):
    name = start_ready(engine, probes.STOPPABLE)
    pid = pid_of(engine, name)
    traces = [Path(f"/proc/{pid}"), *(cgroups.of_process(pid, controller) for controller in ("memory", "pids"))]
    assert all(trace.exists() for trace in traces)
    if paused:
        engine.call("pause", name)
    engine.call("rm", "--force", name)
    assert engine.call("container", "inspect", name, check=False).status != 0
    wait_for(lambda: not any(trace.exists() for trace in traces), f"{traces} to go", timeout=10)
