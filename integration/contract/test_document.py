"""CONTRACT.md and docs/security.md claim only what a test shows."""

import re

import pytest

from testbed import programs

CONTRACT = programs.CHECKOUT / "CONTRACT.md"
SECURITY = programs.CHECKOUT / "docs/security.md"

TEST = r"`(test_\w+|[A-Z][a-z]\w+\.[A-Z]\w+)`"  # as pytest or GoogleTest names one


def named_tests(page):
    """A test belongs to the file that was last linked before it."""
    file = None
    for linked, test in re.findall(rf"\((\S+\.(?:py|cpp))\)|{TEST}", page.read_text()):
        file = page.parent / linked if linked else file
        if test:
            yield file, test


def defines(file, test):
    return (f"def {test}(" if file.suffix == ".py" else f"({test.replace('.', ', ')}) {{") in file.read_text()


@pytest.mark.parametrize("page", [CONTRACT, SECURITY], ids=lambda page: page.name)
def test_every_test_that_is_named_exists(page):
    named = list(named_tests(page))
    assert named and not any(defines(file, f"{test}s") for file, test in named)
    assert [(file.name, test) for file, test in named if not defines(file, test)] == []


@pytest.mark.parametrize("page, row", [(CONTRACT, r"\| \d+\.\d+ \|.*"), (SECURITY, r"\| (?!Kind of fault).*")],
                         ids=["guarantee", "fault"])
def test_every_row_names_a_test(page, row):
    rows = re.findall(f"^{row}", page.read_text(), re.MULTILINE)
    assert rows
    assert [each for each in rows if not re.search(TEST, each)] == []
