"""Arguments, streams, signals, statuses, budgets and grace periods."""

import os
import signal
import time
from pathlib import Path

import pytest

from testbed import cgroups, probes
from testbed.process import SLOWDOWN, run, wait_for, write
from testbed.programs import CORDON

MEMORY_LIMIT = "cat /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes 2>/dev/null"
STUBBORN = "trap 'echo term' TERM; echo ready; while :; do sleep 0.1; done 2>/dev/null"


def guardian_of(process):
    return int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()[0])


@pytest.mark.parametrize("prefix", [(), ("run",), ("+1GiB", "--pids=9", "+10m", "--"), ("run", "+1m", "--quiet")])
def test_arguments_pass_unchanged(cordon, prefix):
    arguments = ["--help", "+1GiB", "", "a b", "--", "[x,y]", "$HOME"]
    assert cordon(*prefix, "printf", r"%s\n", *arguments).stdout.splitlines() == arguments


def test_streams_and_the_status_pass_unchanged(cordon):
    result = cordon.shell("cat; echo error >&2; exit 7", stdin="in\r\n\0put")
    assert (result.status, result.stdout, result.stderr) == (7, "in\r\n\0put", "error\n")


def test_it_is_the_runtimes_box(cordon):
    assert cordon.shell(probes.CONFINEMENT).stdout == probes.CONFINED
    assert "CapEff:0000000000000000" not in run("sh", "-c", probes.CONFINEMENT.rpartition("\n")[0]).stdout


def test_statuses(cordon):
    assert cordon("+200ms", "sleep", "30").status == 123
    assert cordon.shell(probes.MEMORY_HOG, "+32MiB").status == 124
    assert cordon.shell(probes.MEMORY_HOG, "+1GiB").status == 0
    assert cordon(write(cordon.folder / "plain", "")).status == 126
    assert cordon("no-such-program").status == 127
    assert cordon.shell("kill -USR1 $$").status == 128 + signal.SIGUSR1


@pytest.mark.parametrize("argv, words", [
    ((), "no command"), (("+1GiB",), "no command"), (("--nope", "true"), "--nope"), (("--ro",), "needs a value"),
    (("+512M", "true"), "+512MiB for memory, or +512min for time"), (("--pids", "0", "true"), "--pids"),
    (("--wait-for", "x", "true"), "command|workload"), (("--ro", "/missing", "true"), "/missing"),
    (("help", "nothing"), "no topic")])
def test_a_usage_error_gives_2(cordon, argv, words):
    result = cordon(*argv)
    assert result.status == 2 and words in result.stderr


def test_help(cordon):
    assert "--backoff-base" in cordon("--help").stdout and "--ro PATH" in cordon("run", "-h").stdout
    assert "124" in cordon("help", "status").stdout and "rustup" in cordon("help", "presets").stdout
    assert cordon("help", "install").stdout == cordon("install", "--help").stdout


def test_a_budget_replaces_the_default_but_not_a_written_ceiling(cordon, host_policy):
    assert cordon.shell(MEMORY_LIMIT, "+5GiB").stdout == f"{5 << 30}\n"
    assert cordon("+2h", "true").stderr == ""
    host_policy({"ceilings": {"memory": "64MiB", "deadline": "1s"}})
    result = cordon.shell(f"{MEMORY_LIMIT}; sleep 30", "+5GiB", "+2h")
    assert (result.status, result.stdout) == (123, f"{64 << 20}\n")
    assert "asked for 5 GiB, got 64 MiB" in result.stderr


def test_pids_and_cpus(cordon):
    forks = "for i in 1 2 3 4 5 6; do sleep 5 & done"
    assert (cordon.shell(forks, "--pids", "4").status != 0, cordon.shell(forks, "--pids", "9").status) == (True, 0)
    quota = cordon.shell("cat /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us", "--cpus", "0.5")
    assert quota.stdout.split()[0] == "50000"


def test_limit_grace_gives_every_process_term_and_then_kill(cordon):
    line = f'sh -c "{STUBBORN}"; :'
    assert cordon.shell(line, "+1s").stdout == "ready\n"
    result = cordon.shell(line, "+1s", "--limit-grace", "1s")
    assert (result.status, result.stdout) == (123, "ready\nterm\n")
    assert cordon.shell(probes.STOPPABLE, "+1s", "--limit-grace", "1h", timeout=20).status == 123


def test_a_grace_never_passes_a_written_ceiling(cordon, host_policy):
    host_policy({"ceilings": {"deadline": "2s"}})
    result = cordon.shell(STUBBORN, "+1s", "--limit-grace", "1h", timeout=20)
    assert (result.status, result.stdout) == (123, "ready\nterm\n") and "asked for 1h, got 1s" in result.stderr


def test_a_signal_passes_and_its_grace_ends_in_kill(cordon):
    plain, graced = cordon.start(STUBBORN), cordon.start(STUBBORN, "--signal-grace", "1s")
    for process in plain, graced:
        process.terminate()
        assert process.stdout.readline() == "term\n"
    assert graced.wait(30) == 137
    assert plain.poll() is None


def test_nohup_holds(cordon):
    line = "echo ready; sleep 1; echo survived"
    plain, kept = cordon.start(line), cordon.start(line, "--signal-grace=0", before=["nohup"])
    for process in plain, kept:
        process.send_signal(signal.SIGHUP)
    assert (plain.wait(30), kept.wait(30)) == (129, 0)


def test_kill_0_does_not_reach_the_caller(cordon):
    caller = 'trap "echo reached" TERM; "$@" sh -c "kill 0"; echo over'
    assert run("setsid", "sh", "-c", caller, "sh", "env").stdout == "reached\nover\n"
    assert run("setsid", "sh", "-c", caller, "sh", CORDON).stdout == "over\n"


def test_wait_for(cordon):
    line = "(sleep 0.5; echo late) & exit 3"
    assert cordon.shell(line).stdout == ""
    result = cordon.shell(line, "--wait-for", "workload")
    assert (result.status, result.stdout) == (3, "late\n")
    assert cordon.shell("sleep 30 &", "--wait-for", "workload", "+300ms").status == 123


def test_a_workload_that_keeps_stopping_cannot_postpone_the_deadline(cordon):
    process = cordon.start("echo ready; while :; do kill -STOP $$; kill -CONT $$; done & wait", "+2s")
    guardian = guardian_of(process)
    process.send_signal(signal.SIGSTOP)  # so that nobody reads the guardian's news of each stop
    wait_for(lambda: ") Z" in Path(f"/proc/{guardian}/stat").read_text(), "the guardian's end", timeout=20)
    process.send_signal(signal.SIGCONT)
    assert process.wait(30) == 123


def test_summary_and_quiet(cordon):
    assert "deadline of 100ms" in cordon("+100ms", "sleep", "30").stderr
    assert cordon("+100ms", "--quiet", "sleep", "30").stderr == ""
    assert cordon.shell("exit 123", "--summary").stderr.startswith("cordon: exited, status 123, wall ")


def test_the_workload_dies_with_cordon(cordon):
    process = cordon.start("trap '' TERM HUP; setsid sleep 600 & echo ready; wait")
    started = time.monotonic()
    process.kill()
    assert process.stdout.read() == ""  # every holder of the pipe has gone
    assert time.monotonic() - started < 30 * SLOWDOWN
    cordon("clean").checked()


def test_a_failed_clean_up_gives_125_and_no_restart(cordon):
    process = cordon.start("echo ready; sleep 30", "+1s", "--restart")
    folder = cgroups.of_process(guardian_of(process), "memory")
    name = next(part for part in folder.parts if "run-" in part)
    blocker = Path("/run/cordon") / name[name.index("run-"):] / "blocker"
    os.mkdir(blocker)
    run("mount", "-t", "tmpfs", "none", blocker)
    try:
        assert process.wait(60) == 125
        assert process.stdout.read() == "" and "clean up after status 123" in process.stderr.read()
    finally:
        run("umount", blocker)
        os.rmdir(blocker)
        cordon("clean")
