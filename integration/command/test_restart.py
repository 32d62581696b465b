"""Restarts, and the sampled watchdog."""

import os
import re
import signal
from pathlib import Path

from testbed import probes

COUNTED_HOG = f"echo attempt; {probes.MEMORY_HOG}"
WATCHDOG = ("--enforcement", "watchdog")
SLOW_HOG = "python3 -c 'import time; held = b\"x\" * (128 << 20); time.sleep(2)'"


def waits_in(result):
    return re.findall(r"starts in (\w+)", result.stderr)


def test_the_limit_counts_further_launches(cordon):
    result = cordon.shell(COUNTED_HOG, "+32MiB", "--restart", "--restart-limit=2", "--backoff-base=10ms", "--summary")
    assert (result.status, result.stdout.count("attempt")) == (124, 3) and "attempts 3" in result.stderr


def test_an_attempt_cannot_redirect_a_grant_for_the_next(cordon, home):
    (cordon.folder / "data/in").mkdir(parents=True)
    plant = f"cat data/in/secret; mv data moved; mkdir data; ln -s {home} data/in; sleep 30"
    result = cordon.shell(plant, "+1s", "--restart-limit=1", "--backoff-base=1ms", "--ro", "data/in")
    assert (cordon.folder / "data/in/secret").read_text() == "hidden\n"
    assert (result.status, result.stdout) == (125, "")


def test_the_audit_covers_every_attempt(cordon):
    result = cordon.shell("mkdir -p sub/.git; sleep 30", "+500ms", "--restart-limit=1", "--backoff-base=1ms")
    assert result.status == 123
    audit = cordon("audit", "--last")
    assert audit.status == 1 and "sub/.git" in audit.stdout


def test_a_new_ceiling_binds_the_next_attempt(cordon, host_policy):
    running = cordon.start("echo ready; sleep 30", "+2s", "--restart-limit=1", "--backoff-base=1ms")
    host_policy({"ceilings": {"deadline": "100ms"}})
    assert re.findall(r"deadline of (\w+) has passed", running.communicate(timeout=30)[1]) == ["2s", "100ms"]


def test_only_the_chosen_limit_restarts(cordon):
    flags = ("--restart-limit=1", "--backoff-base=1ms", "--restart-on")
    assert cordon.shell(COUNTED_HOG, "+32MiB", *flags, "deadline").stdout.count("attempt") == 1
    assert cordon.shell("echo attempt; sleep 30", "+300ms", *flags, "deadline").stdout.count("attempt") == 2
    assert cordon.shell("echo attempt; exit 123", *flags, "both").stdout.count("attempt") == 1


def test_an_attempt_starts_when_the_last_is_gone(cordon):
    line = "flock -n lock true || exit 9; test -e again && exit; touch again; setsid flock lock sleep 60 & sleep 60"
    assert cordon.shell(line, "+500ms", "--restart", "--backoff-base=1ms").status == 0
    assert (cordon.folder / "again").exists()


def test_waits_grow_and_the_circuit_cools_down(cordon):
    result = cordon("+20ms", "--restart-limit=3", "--backoff-base=10ms", "--backoff-multiplier=4",
                    "--backoff-asymptote=100ms", "--circuit-threshold=3", "--circuit-cooldown=200ms", "sleep", "30")
    assert waits_in(result) == ["10ms", "30ms", "200ms"]


def test_one_deadline_can_cover_the_attempts_and_their_waits(cordon):
    flags = ("+32MiB", "+2s", "--restart", "--deadline-scope=supervision")
    result = cordon.shell(COUNTED_HOG, *flags, "--backoff-base=50ms", timeout=20)
    assert result.status == 123 and result.stdout.count("attempt") > 1
    assert cordon.shell(COUNTED_HOG, *flags, "--backoff-base=1h", timeout=20).status == 123


def test_a_signal_ends_the_restarts(cordon):
    process = cordon.start("echo ready; sleep 30", "+300ms", "--restart", "--backoff-base=1h")
    assert "deadline" in process.stderr.readline() and "starts in 1h" in process.stderr.readline()
    process.terminate()
    assert process.wait(30) == 143


def test_the_watchdog_samples_memory_and_says_so(cordon):
    result = cordon.shell(SLOW_HOG, *WATCHDOG, "+64MiB", "--summary")
    assert result.status == 124 and "exceeded (sampled)" in result.stderr and "sampled limits" in result.stderr
    assert cordon.shell(SLOW_HOG, *WATCHDOG, "+256MiB").status == 0


def test_the_watchdog_counts_a_shared_page_once(cordon):
    forks = "import os, time; held = b'x' * (64 << 20); os.fork(); os.fork(); time.sleep(1)"
    assert cordon(*WATCHDOG, "+160MiB", "python3", "-c", forks).status == 0


def test_the_watchdog_keeps_the_box_the_deadline_and_a_bound_on_pids(cordon):
    assert cordon.shell(probes.CONFINEMENT, *WATCHDOG).stdout == probes.CONFINED
    assert cordon(*WATCHDOG, "+200ms", "sleep", "30").status == 123
    forks = "for i in $(seq 20); do sleep 2 & done; wait"
    result = cordon.shell(forks, *WATCHDOG, "--pids=5")
    assert result.status == 125 and "5 pids" in result.stderr
    assert cordon.shell(forks, *WATCHDOG, "--pids=30").status == 0


def test_the_workload_ends_with_the_watchdog(cordon):
    process = cordon.start("echo ready; sleep 600", *WATCHDOG)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    os.kill(int(children[-1]), signal.SIGKILL)
    assert process.wait(30) == 125
