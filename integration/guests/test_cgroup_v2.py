"""The tests that need no engine, run again on a pure cgroup v2 kernel."""

import pytest

from testbed import programs
from testbed.guest import run_pytest

TESTS = programs.CHECKOUT / "integration"
ALWAYS = [TESTS / "test_testbed.py", *sorted(TESTS.glob("contract/test_*.py"))]


def test_the_guest_has_only_cgroup_v2(small_guest):
    assert small_guest.run("stat -f -c %T /sys/fs/cgroup").stdout == "cgroup2fs\n"


def test_the_contract_holds(small_guest):
    result = run_pytest(small_guest, *ALWAYS, timeout=1200)
    assert result.status == 0, result.output


@pytest.mark.long
def test_all_other_tests_pass(small_guest):
    """But for the long ones, which would take hours there."""
    result = run_pytest(small_guest, TESTS, "-m", "not long", *(f"--ignore={path}" for path in ALWAYS), timeout=3600)
    assert result.status == 0, result.output
