"""The runtime, alone or with its process group, is killed at random moments, also in the middle of a call."""

import itertools
import os
import random
import signal
import statistics
import time

import pytest

from contract.support import add_hook
from crashes.stage import KILLED, ends_within, finish
from testbed import isolation

VERBS = ["create", "create", "run", "start", "exec", "delete"]


def duration_of(stage, verb):
    stage.prepare(verb)
    process = stage.spawn(verb)
    began = time.monotonic()
    status = finish(process)
    duration = time.monotonic() - began
    stage.check(verb, status)
    return duration


@pytest.mark.parametrize("kills", [40, pytest.param(1000, marks=pytest.mark.long)])
def test_the_runtime_is_killed_at_random_moments(stage, kills):
    durations = {verb: statistics.median(duration_of(stage, verb) for _ in range(3)) for verb in set(VERBS)}
    chance = random.Random(kills)

    def trial(case):
        verb, share, kill, goes_on = case
        stage.prepare(verb)
        process = stage.spawn(verb)
        if not ends_within(process, share * durations[verb]):
            kill(process.pid, signal.SIGKILL)
        status = finish(process)
        stage.outcomes["killed" if status in KILLED else "too late"] += 1
        # The span follows the machine's load, so that about one kill in ten comes after the verb's end.
        durations[verb] *= 1.01 if status in KILLED else 0.9
        stage.check(verb, status, goes_on)

    cases = ((chance.choice(VERBS), chance.random(), chance.choice([os.kill, os.killpg]), chance.random() < 0.5)
             for _ in range(kills * 10))
    stage.try_each(itertools.takewhile(lambda _: stage.outcomes["killed"] < kills, cases), trial)
    assert stage.outcomes["killed"] == kills


def test_a_hook_ends_with_the_runtime(runtime, bundle, workdir):
    add_hook(bundle, "createRuntime", f"echo $$ >{workdir}/hook; kill -KILL $PPID; exec sleep 600")
    assert runtime.create(bundle, check=False).creation.status in KILLED
    assert isolation.wait_for_orphan(int((workdir / "hook").read_text()), timeout=10) in KILLED
