"""The checks of this folder can fail."""

import pytest

from crashes import clauses
from crashes.steps import call_of, sabotage, steps_of

PRETEND_SUCCESS = 0  # as an errno


def test_under_runc_every_clause_reads_otherwise(stage, runc):
    stage.bundle.without_namespace("network")
    del stage.bundle.linux["seccomp"]
    stage.bundle.process["oomScoreAdj"] = 100
    container = runc.start(stage.bundle)
    container.wait_for_output(clauses.LAST_WORD)
    lines = zip(container.stdout.splitlines(), clauses.CONFINED.splitlines(), strict=True)
    assert [line.split()[0] for line, confined in lines if line == confined] == ["ran", "/work/tracked", "probed"]
    seen = clauses.seen_from_host(container.pid, guardian=container.pid)
    alike = {name for name, value in seen.items() if value == stage.undisturbed[name]}
    assert alike <= {"cgroups", "descriptors"}


def test_an_undisturbed_run_is_confined(stage):
    wanted = {**dict.fromkeys(("CapInh", "CapPrm", "CapEff", "CapBnd", "CapAmb"), "0" * 16), "NoNewPrivs": "1",
              "shared namespaces": [], "in the engine's network": False, "deadline": True,
              "descriptors": ["0", "1", "2"]}
    assert {name: stage.undisturbed[name] for name in wanted} == wanted
    assert None not in vars(stage.undisturbed["limits"]).values()


@pytest.mark.parametrize("verb, call, complaint", [("create", "move_mount", "the workload ran with"),
                                                   ("delete", "rmdir", "delete exited with 0, and left")])
def test_a_call_that_is_silently_left_out_is_noticed(stage, verb, call, complaint):
    steps = [step for step in steps_of(stage, verb) if call_of(step) == call]
    status, _ = sabotage(stage, verb, PRETEND_SUCCESS, steps[-1] if verb == "create" else steps[0])
    with pytest.raises(AssertionError, match=complaint):
        stage.check(verb, status)
    stage.call("delete")
