"""The OCI validation suite gives the results that docs/conformance.md lists."""

import platform
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

import pytest

from conformance import suite
from testbed import artefacts, programs
from testbed.process import Unavailable

PAGE = (programs.CHECKOUT / "docs/conformance.md").read_text()


@dataclass(frozen=True)
class Expectation:
    program: str
    hardened: bool
    under_runc: str
    must_fail: tuple[str, ...]
    may_fail: tuple[str, ...]

    def __str__(self):
        return self.program + "-hardened" * self.hardened


def quoted(text):
    return tuple(re.findall(r"`([^`]+)`", text))


def table(heading):
    """The rows of the table under a heading, by column name."""
    section = PAGE.split(f"### {heading}\n")[1].split("\n#")[0]
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]]
                        for line in section.splitlines() if line.startswith("|"))
    return [dict(zip(header, row, strict=True)) for row in rows]


def expectations():
    for heading in ("Programs that pass", "Programs that fail by design", "Programs that fail under runc too"):
        for row in table(heading):
            always, _, sometimes = row.get("Failed checks", "").partition(";")
            for program in quoted(row["Programs"]):
                yield Expectation(program, row["Config"] == "hardened", row["runc"], quoted(always), quoted(sometimes))


EXPECTED = list(expectations())
CONTROLS = {each.program: each.under_runc == "passes" for each in EXPECTED if each.under_runc != "varies"}


def with_the_suite(test):
    return pytest.mark.long(pytest.mark.cgroup_v1(test))


@pytest.fixture(scope="module")
def built():
    if platform.machine() != "x86_64":
        raise Unavailable("the OCI validation suite has an image only for x86")
    return artefacts.oci_suite()


@pytest.fixture(scope="module")
def results(built):
    """Futures by Expectation, and for runc by name. The programs mostly sleep, so they run side by side."""
    their_cgroup = Lock()

    def run(name, runtime, hardened=False):
        with their_cgroup if "cgroups" in name or "resources" in name else Lock():
            return suite.run_program(built, name, runtime, hardened)

    def control(name):
        # `killsig` can send its signal before the shell has set its trap.
        for _ in range(3 if CONTROLS[name] else 1):
            if not suite.failures(result := run(name, programs.system("runc"))):
                break
        return result

    with ThreadPoolExecutor(10) as pool:
        return ({each: pool.submit(run, each.program, programs.RUNTIME, each.hardened) for each in EXPECTED}
                | {name: pool.submit(control, name) for name in CONTROLS})


@with_the_suite
@pytest.mark.parametrize("expected", EXPECTED, ids=str)
def test_cordon(results, expected):
    failures = suite.failures(results[expected].result())
    allowed = expected.must_fail + expected.may_fail
    assert [failure for failure in failures if not any(phrase in failure for phrase in allowed)] == []
    assert [phrase for phrase in expected.must_fail if not any(phrase in failure for failure in failures)] == []


@with_the_suite
@pytest.mark.parametrize("program", CONTROLS)
def test_runc(results, program):
    failures = suite.failures(results[program].result())
    assert (failures == []) == CONTROLS[program], failures


@with_the_suite
def test_the_page_lists_every_program(built):
    not_run = {name for row in table("Programs that are not run") for name in quoted(row["Programs"])}
    assert not_run ^ {each.program for each in EXPECTED} == set((built / "programs").read_text().split())


def test_each_failure_by_design_names_a_clause():
    clauses = set(re.findall(r"^\| (\d+\.\d+) \|", (programs.CHECKOUT / "CONTRACT.md").read_text(), re.MULTILINE))
    rows = table("Programs that fail by design")
    assert rows
    for row in rows:
        assert quoted(row["Failed checks"]) and set(row["Clause"].split(", ")) <= clauses, row


def test_the_suite_cannot_write_to_the_host(workdir):
    script = f'touch {workdir}/file; touch "$TMPDIR/file" /etc/made-by-the-suite && echo written'
    result = suite.on_read_only_host("sh", "-c", script)
    assert result.stdout == "written\n" and "Read-only file system" in result.stderr
    assert list(workdir.iterdir()) == [] and not Path("/etc/made-by-the-suite").exists()
