from pathlib import Path

import pytest

from contract.support import seconds
from load.census import Census
from reports.conftest import explain  # noqa: F401
from testbed import programs
from testbed.process import words

MEMORY, PIDS, CPUS = 48 << 20, 20, 0.5


@pytest.fixture
def census(runtime):
    return Census(runtime.root, Path("/run/cordon"))


@pytest.fixture(params=["cordon-runtime", "cordon"])
def boxed(request, runtime, bundle, workdir, monkeypatch):
    """Gives the command line that runs a script under small limits, through each program in turn."""
    def through_runtime(script, deadline, terminal=False):
        bundle.shell(script).deadline(seconds(deadline)).process["terminal"] = terminal
        bundle.limit(memory={"limit": MEMORY}, pids={"limit": PIDS}, cpu={"quota": int(CPUS * 1e5), "period": 100_000})
        return runtime.argv("run", "--bundle", bundle.save(), runtime.new_id())

    def through_command(script, deadline, terminal=False):
        limits = {"memory": MEMORY, "pids": PIDS, "cpus": CPUS, "deadline": seconds(deadline)}
        return words([programs.CORDON, *(f"--{name}={value}" for name, value in limits.items()), "sh", "-c", script])

    monkeypatch.chdir(workdir)
    monkeypatch.setenv("PATH", "/usr/sbin:/usr/bin:/bin")
    return through_command if request.param == "cordon" else through_runtime
