"""A workload that takes all that it can ends on time, with the right status and report."""

import os
import subprocess
import time
from signal import SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1

import pytest

from load.conftest import CPUS, MEMORY, PIDS
from testbed import cgroups, probes
from testbed.process import SLOWDOWN, run, unique, wait_for
from testbed.terminal import Terminal

DEADLINE = 0.4
AMPLE = 30  # a deadline that is not meant to pass
PATIENCE = 10
FOREVER = "exec sleep 600"


@pytest.fixture
def ending(explain, census):
    """Checks the newest report and that nothing is left, and gives the usage."""
    def check(outcome, status):
        report = explain.report()
        assert (report["outcome"], report["status"], report["clean_up"]) == (outcome, status, "complete")
        if outcome == "deadline":
            assert 0 <= report["usage"]["wall_time_ns"] - report["limits"]["deadline_ns"] < 3e9 * SLOWDOWN
        census.expect_nothing()
        return report["usage"]
    return check


def until_the_deadline(boxed, script):
    result = run(*boxed(script, DEADLINE), check=False, timeout=PATIENCE)
    assert result.status == 123 and "cordon: the deadline of" in result.stderr, result.stderr
    return result


def test_a_fork_bomb(boxed, ending):
    until_the_deadline(boxed, f"exec 2>/dev/null; bomb() {{ bomb & bomb & {FOREVER}; }}; bomb & {FOREVER}")
    usage = ending("deadline", 123)
    # The kernel counts a fork before it refuses it.
    assert usage["refused_forks"] > 0 and PIDS <= usage.get("peak_pids", PIDS) <= PIDS + os.cpu_count()


def test_spinning(boxed, ending):
    until_the_deadline(boxed, "for i in 1 2 3 4 5 6 7 8; do while :; do :; done & done; wait")
    usage = ending("deadline", 123)
    assert 0 < usage["cpu_time_ns"] < CPUS * usage["wall_time_ns"] + 0.2e9 * SLOWDOWN


def status_under_signals(boxed, script, deadline):
    argv = boxed(f"trap '' HUP INT QUIT TERM USR1 ALRM; setsid sleep 600 & echo; {script}", deadline)
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        patience = time.monotonic() + PATIENCE * SLOWDOWN
        while process.poll() is None and time.monotonic() < patience:
            for number in (SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGALRM):
                os.kill(process.pid, number)
        process.kill()
    return process.returncode


def test_ignoring_every_signal(boxed, ending):
    assert status_under_signals(boxed, FOREVER, DEADLINE) == 123
    ending("deadline", 123)


def test_a_signal_that_comes_too_late_does_not_replace_the_status(boxed, ending):
    assert [status_under_signals(boxed, "exit 7", AMPLE) for _ in range(12)] == [7] * 12
    ending("exited", 7)


@pytest.mark.parametrize("script", [
    pytest.param(f"for i in 1 2 3 4; do {probes.MEMORY_HOG} & done; {FOREVER}", id="four children"),
    pytest.param(f"cat /dev/zero >/tmp/full; cat /dev/zero >/dev/shm/full; {probes.MEMORY_HOG}", id="files first")])
def test_filling_memory(boxed, ending, script):
    result = run(*boxed(script, AMPLE), check=False)
    assert result.status == 124 and "cordon: the memory limit of 48 MiB was exceeded" in result.stderr
    usage = ending("memory-limit", 124)
    assert usage["oom_kills"] > 0 and 0.9 * MEMORY < usage.get("peak_memory_bytes", MEMORY) < 1.1 * MEMORY


@pytest.mark.parametrize("fill", ["cat /dev/zero >$folder/full", "i=0; while true >$folder/$i; do i=$((i + 1)); done"],
                         ids=["blocks", "inodes"])
def test_filling_scratch_space_is_an_error_that_the_workload_sees(boxed, ending, fill):
    result = run(*boxed(f"for folder in /tmp /dev/shm; do {fill}; done; exit 9", AMPLE), check=False)
    assert (result.status, result.stderr.count("No space left on device")) == (9, 2), result.stderr
    assert ending("exited", 9)["oom_kills"] == 0


def test_flooding_a_pipe_that_is_read(boxed, ending):
    with subprocess.Popen(boxed("exec yes", DEADLINE), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        assert int(subprocess.check_output(["wc", "-c"], stdin=process.stdout, timeout=PATIENCE * SLOWDOWN)) > 1 << 17
    assert process.returncode == 123
    ending("deadline", 123)


def test_flooding_a_pipe_that_is_never_read(boxed, ending):
    with subprocess.Popen(boxed("yes >&2 & exec yes", DEADLINE), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT) as process:
        assert process.wait(PATIENCE * SLOWDOWN) == 123
        assert len(process.stdout.read()) > 50_000
    ending("deadline", 123)


def test_flooding_a_terminal(boxed, ending):
    with Terminal(*boxed("while :; do echo flood; done", DEADLINE, terminal=True)) as terminal:
        assert terminal.finish(PATIENCE) == 123
        assert terminal.output.count("flood\n") > 100
    ending("deadline", 123)


def test_flooding_a_terminal_that_is_not_read(boxed, ending, census):
    """The workload ends on time. What it wrote waits for the reader."""
    with Terminal(*boxed("exec yes flood", DEADLINE, terminal=True)) as terminal:
        terminal.expect("flood")
        wait_for(lambda: len(census.added().get("process", ())) <= 1, "only the caller to be left", PATIENCE)
        assert terminal.finish(PATIENCE) == 123
    ending("deadline", 123)


def test_a_parents_limit_is_not_reported_as_the_containers(runtime, make_bundle, explain):
    parent, limit = unique("parent"), "memory.max" if cgroups.is_v2() else "memory.limit_in_bytes"
    folder = cgroups.ROOT / ("" if cgroups.is_v2() else "memory") / parent
    folder.mkdir()

    def ending_under(parents_limit, at_first=1 << 30):
        bundle = make_bundle().shell(FOREVER).limit(memory={"limit": 64 << 20})
        bundle.linux["cgroupsPath"] = f"/{parent}/box"
        (folder / limit).write_text(str(at_first))
        container = runtime.start(bundle)
        (folder / limit).write_text(str(parents_limit))
        container.exec(f"exec {probes.MEMORY_HOG}")
        assert container.wait(PATIENCE) == 124
        container.delete()
        return explain.report()["outcome"], container.stderr

    assert ending_under(32 << 20) == (
        "out-of-memory", "cordon: the kernel killed a process, as the host or a parent cgroup ran out of memory\n")
    own = "memory-limit", "cordon: the memory limit of 64 MiB was exceeded\n"
    assert ending_under(128 << 20) == own
    assert ending_under(64 << 20, at_first=64 << 20) == own  # as in a Pod
