"""Verbs in a seeded order, all at once on one id."""

import json
import random
import subprocess
import time

import pytest

from testbed import leftovers
from testbed.process import SLOWDOWN

ID = "raced"
VERBS = [f"start {ID}", f"start {ID}", f"exec {ID} true", f"exec --detach {ID} sleep 600", f"kill {ID} CONT",
         f"kill --all {ID} WINCH", f"pause {ID}", f"resume {ID}", f"update --pids-limit 15 {ID}", f"state {ID}"]
ENDINGS = [f"kill {ID} TERM", f"kill {ID} KILL"]
DELETES = [f"delete {ID}", f"delete --force {ID}", f"delete --force {ID}"]
PATIENCE = 30 * SLOWDOWN


class Race:
    def __init__(self, runtime, lines, chance):
        self.runs = []
        with open(runtime.folder / "errors", "w") as errors:
            for line in lines:
                self.runs.append((line, subprocess.Popen(runtime.argv(*line.split()), stdin=subprocess.DEVNULL,
                                                         stdout=subprocess.DEVNULL, stderr=errors)))
                time.sleep(chance.choice([0, 0, 0.001, 0.004]) * SLOWDOWN)

    def statuses(self, start):
        return [process.wait(PATIENCE) for line, process in self.runs if line.startswith(start)]


def race_once(runtime, creates, seed):
    """Gives the verbs that succeeded."""
    chance = random.Random(seed)
    deletes = chance.sample(DELETES, chance.randrange(len(DELETES) + 1))
    lines = [*creates[1:], *chance.choices(VERBS, k=10), *chance.sample(ENDINGS, chance.randrange(2)), *deletes]
    chance.shuffle(lines)
    race = Race(runtime, [creates[0], *lines], chance)
    # An `exec` that was paused on its way waits, rightly, for `resume` or `delete`.
    for verb in {line.split()[0] for line in lines} - {"exec"}:
        assert set(race.statuses(verb)) <= ({0, 125} if verb == "create" else {0, 1}), verb
    assert set(race.statuses("delete --force")) <= {0}

    wins = race.statuses("create").count(0)
    assert wins <= 1 + race.statuses("delete").count(0) and (deletes or wins == 1)
    assert race.statuses("start").count(0) <= wins
    listed = runtime.call("list", "--format", "json")
    assert listed.stderr == "" and {each["status"] for each in json.loads(listed.stdout)} != {"creating"}
    assert len(leftovers.guardians()) <= len(json.loads(listed.stdout))
    assert runtime.call("delete", "--force", ID).output == ""
    assert min(race.statuses("exec"), default=0) >= 0
    return {line.split()[0] for line, process in race.runs if process.returncode == 0}


@pytest.mark.parametrize("rounds", [30, pytest.param(400, marks=pytest.mark.long)])
def test_nothing_hangs_one_create_wins_and_nothing_is_left(runtime, make_bundle, census, rounds):
    # Each has a cgroup of its own, so that only the id decides between them.
    bundles = [make_bundle().command("sleep", "600").limit(pids={"limit": 20}).deadline("5m") for _ in range(3)]
    creates = [f"create --bundle {each.save()} {ID}" for each in bundles]
    succeeded = set()
    for seed in range(rounds):
        try:
            succeeded |= race_once(runtime, creates, seed)
            census.expect_nothing()
        except (AssertionError, subprocess.TimeoutExpired) as error:
            runtime.call("delete", "--force", ID, check=False)
            raise AssertionError(f"seed {seed}:\n{(runtime.folder / 'errors').read_text()}") from error
    assert succeeded >= {"create", "start", "kill", "pause", "update", "state", "delete"}
