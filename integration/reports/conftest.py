"""`cordon`, with each JSON answer checked against its schema."""

import shutil
from pathlib import Path

import pytest

from testbed import programs, schemas
from testbed.process import run


class Explainer:
    store = Path("/var/lib/cordon")

    validated = staticmethod(schemas.checked)

    def call(self, *args, **how):
        return run(programs.CORDON, *args, **{"check": False, **how})

    def ask(self, kind, verb, *args, status=0, **how):
        result = self.call(verb, "--json", *args, **how)
        assert result.status == status, result.output
        return self.validated(result.stdout, kind)

    def report(self, name="--last"):
        return self.ask("report", "report", name)

    def reports(self):
        return self.ask("report-list", "report", "--all")["reports"]

    def plan(self, *args, **how):
        return self.ask("plan", "plan", *args, **how)

    def audit(self, name="--last", status=1):
        return {(each["kind"], each["path"]) for each in self.ask("audit", "audit", name, status=status)["findings"]}

    def clean(self, *args):
        return {Path(each["path"]).name: each["action"] for each in self.ask("clean", "clean", *args)["leftovers"]}


@pytest.fixture
def explain():
    """Starts with an empty store."""
    shutil.rmtree(Explainer.store, ignore_errors=True)
    return Explainer()
