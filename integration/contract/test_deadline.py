"""Deadline: everything is dead when it passes, and the status is 123."""

import os
import re
import time

import pytest

from contract.support import contained_processes, overrides, seconds, started

FOREVER = "exec sleep 600"


def by_annotation(bundle, duration):
    return bundle.deadline(duration)


def by_environment(bundle, duration):
    bundle.process["env"].append(f"CORDON_DEADLINE={duration}")
    return bundle


@pytest.mark.parametrize("ask", [by_annotation, by_environment])
def test_the_deadline_gives_123_and_one_line(runtime, runc, greedy, ask):
    result = runtime.run(ask(greedy, "50ms").shell(FOREVER))
    assert (result.status, result.stdout, result.stderr) == (123, "", "cordon: the deadline of 50ms has passed\n")
    assert runc.run(greedy.shell("sleep 0.2")).status == 0


def test_work_that_ends_in_time_keeps_its_status(runtime, bundle):
    result = runtime.run(bundle.deadline("10m").shell("sleep 0.1; exit 7"))
    assert (result.status, result.output) == (7, "")


@pytest.mark.parametrize("annotation, environment", [("50ms", "10m"), ("10m", "50ms")])
def test_the_shorter_of_two_requests_counts(runtime, bundle, annotation, environment):
    by_environment(by_annotation(bundle, annotation), environment)
    assert "deadline of 50ms" in runtime.run(bundle.shell(FOREVER)).stderr


@pytest.mark.parametrize("asked", [None, "0", "-1", "10m"])
def test_a_caller_cannot_pass_the_ceiling(runtime, greedy, host_policy, asked):
    policy = host_policy({"ceilings": {"deadline": "50ms"}})
    if asked:
        by_environment(by_annotation(greedy, asked), asked)
    result = runtime.run(greedy.shell(FOREVER))
    assert result.status == 123
    assert re.fullmatch(rf"cordon: the deadline of 50ms .*{policy}.*\n", result.stderr)


def test_the_built_in_ceiling_is_one_hour(runtime, bundle):
    state = runtime.create(bundle.deadline("2h")).state()
    assert overrides(state)["annotations.dev.cordon.deadline"]["effective"] == "1h"


def test_it_counts_from_start(runtime, bundle):
    container = runtime.create(bundle.deadline("200ms").shell(FOREVER))
    time.sleep(0.4)
    assert container.state()["status"] == "created"
    began = time.monotonic()
    container.start()
    assert container.wait() == 123
    assert time.monotonic() - began >= 0.2


def test_descendants_and_execs_die_with_it(runtime, bundle):
    stubborn = "trap '' TERM INT HUP; setsid sleep 600 & (setsid sleep 600 &)"
    container = started(runtime, bundle.deadline(seconds(1.5)), f"{stubborn}; echo ready; {FOREVER}")
    assert len(contained_processes()) >= 4
    assert container.exec(f"{stubborn}; {FOREVER}").status == 137
    assert container.wait() == 123
    assert contained_processes() == []


@pytest.mark.parametrize("script", [
    pytest.param("exec probe flood 1", id="signals"),
    pytest.param(f"probe meddle 1 >/dev/null; echo ready; {FOREVER}", id="ptrace, renice and prlimit"),
    pytest.param("echo ready; exec probe fill-pids 100", id="a full pid table"),
    pytest.param("echo ready; while :; do (true &) 2>/dev/null; done & wait; exec sleep 600", id="orphans"),
    pytest.param("echo ready; for i in 1 2 3 4; do while :; do :; done & done; wait", id="a saturated CPU"),
    pytest.param("echo ready; kill -STOP 1 $$", id="STOP"),
])
def test_the_workload_cannot_postpone_it(runtime, bundle, script):
    bundle.deadline(seconds(0.5)).limit(pids={"limit": 20}, cpu={"quota": 50_000, "period": 100_000})
    assert started(runtime, bundle, script).wait(timeout=10) == 123


def test_a_full_stderr_cannot_postpone_it(runtime, bundle):
    unread, stderr = os.pipe()
    container = runtime.create(bundle.deadline(seconds(0.3)).shell("exec yes >&2"), stderr=stderr)
    container.start()
    assert container.wait(timeout=10) == 123
    assert len(os.read(unread, 1 << 20)) > 60_000
    os.close(unread)
    os.close(stderr)
