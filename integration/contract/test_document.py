"""CONTRACT.md promises only what a test shows."""

import re

from testbed import programs

TESTS = programs.CHECKOUT / "integration"
CONTRACT = (programs.CHECKOUT / "CONTRACT.md").read_text()


def named_tests():
    """A test belongs to the file that was last linked before it."""
    file = None
    for linked, test in re.findall(r"\(integration/(\S+\.py)\)|`(test_\w+)`", CONTRACT):
        file = linked or file
        if test:
            yield file, test


def test_every_test_that_the_contract_names_exists():
    named = list(named_tests())
    assert named
    assert [(file, test) for file, test in named if f"def {test}(" not in (TESTS / file).read_text()] == []


def test_every_guarantee_names_a_test():
    guarantees = re.findall(r"^\| \d+\.\d+ \|.*", CONTRACT, re.MULTILINE)
    assert guarantees
    assert [row for row in guarantees if "`test_" not in row] == []
