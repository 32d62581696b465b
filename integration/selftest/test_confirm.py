"""`cordon confirm` passes for Cordon, and for nothing else."""

import os
import shlex

import pytest

from testbed import programs, schemas
from testbed.process import run, write

CLAUSES = {"network", "capabilities", "root", "git", "limits", "deadline", "host", "kernel", "system-calls",
           "fail-closed", "clean-up"}


@pytest.fixture
def confirm(workdir):
    temporary = workdir / "a folder"
    temporary.mkdir()

    def call(*options):
        result = run(programs.CORDON, "confirm", "--json", *options, check=False, timeout=200,
                     env={"TMPDIR": str(temporary), "PATH": f"{workdir}:{os.environ['PATH']}"})
        assert result.stdout, result.stderr
        answer = schemas.checked(result.stdout, "confirm")
        assert result.status == (0 if answer["ok"] else 1) and bool(answer["problems"]) != answer["ok"]
        assert list(temporary.iterdir()) == []
        return answer

    return call


def having(status, answer, key="clause"):
    return {probe[key] for probe in answer["probes"] if probe["status"] == status}


def script(path, line):
    write(path, f"#!/bin/sh\n{line}\n").chmod(0o755)
    return path


def put_on_path(engine, workdir):
    name = "docker" if engine.is_docker else "podman"
    script(workdir / name, f'exec {shlex.join(engine.argv())} "$@"')
    return name


def test_every_clause_holds(confirm):
    answer = confirm()
    assert answer["problems"] == [] and having("held", answer) == CLAUSES


def test_runc_breaches_the_clauses(confirm):
    answer = confirm("--runtime", programs.system("runc"))
    assert having("breached", answer) >= CLAUSES - {"clean-up"} and having("not-run", answer) == set()
    assert having("held", answer, "name") <= {"pids", "cpu", "orphan"}  # what runc does enforce


@pytest.mark.parametrize("line", ["exit 0", "exit 123", "exit 124", "echo no >&2; exit 125"])
def test_a_runtime_that_starts_nothing_passes_nothing(confirm, workdir, line):
    answer = confirm("--runtime", script(workdir / "runtime", line))
    assert {probe["status"] for probe in answer["probes"]} == {"not-run"}


def test_a_missing_runtime_is_named(confirm):
    assert "run no-such-runtime" in confirm("--runtime", "no-such-runtime")["problems"][0]


def test_one_lifted_clause_is_found(confirm, host_policy, workdir):
    host_policy({"git_exempt_folders": [str(workdir)]})
    assert having("breached", confirm()) == {"git"}


def test_people_get_a_table():
    lines = run(programs.CORDON, "confirm").stdout.splitlines()
    assert lines[0].startswith("RESULT") and lines[-1].startswith("Confirmed: ") and "\x1b" not in "".join(lines)


def test_the_probe_refuses_any_other_folder(workdir):
    result = run(programs.CORDON, "--confirm-probe", "reach", workdir, "cordon-confirm-x", "0", "", check=False)
    assert result.status == 125 and list(workdir.iterdir()) == []


def test_through_an_engine(confirm, engine, workdir):
    name = put_on_path(engine, workdir)
    answer = confirm("--engine", name)
    assert answer["problems"] == [] and having("held", answer) == CLAUSES
    assert not confirm("--engine", name, "--runtime", "runc")["ok"]
    assert "cordon-confirm" not in engine.call("images").stdout + engine.call("ps", "--all").stdout
