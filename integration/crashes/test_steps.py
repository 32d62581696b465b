"""At each system call of a verb, the runtime is killed, or the call fails."""

import errno
import random

import pytest

from crashes.steps import fallible, of_runtime, sabotage, steps_of

VERBS = ["create", "start", "exec", "delete"]


def sweep(stage, verb, action, steps):
    def trial(step):
        status, made = sabotage(stage, verb, action, step)
        stage.outcomes["hit" if made[-2:] == [step, "hit"] else "missed"] += 1
        stage.check(verb, status)

    stage.try_each(steps, trial)
    assert stage.outcomes["hit"] > len(steps) / 2


@pytest.fixture(params=["a sample", pytest.param("all", marks=pytest.mark.long)])
def choose(request):
    return lambda steps: steps if request.param == "all" else random.Random(1).sample(steps, min(len(steps), 20))


@pytest.mark.parametrize("verb", VERBS)
def test_the_runtime_is_killed_at_each_call(stage, choose, verb):
    sweep(stage, verb, "kill", choose(of_runtime(steps_of(stage, verb))))


@pytest.mark.parametrize("verb", [*VERBS, "run"])
def test_each_call_fails(stage, choose, verb):
    sweep(stage, verb, errno.ENOMEM, choose(fallible(steps_of(stage, verb))))
