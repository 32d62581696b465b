import socket

import pytest

from contract.support import listener
from crashes import clauses
from crashes.stage import Stage


@pytest.fixture
def furnished(bundle, workdir):
    clauses.furnish(bundle, workdir)
    with listener(socket.AF_UNIX, str(workdir / "work/socket")), listener(socket.AF_UNIX, "\0crashes"):
        yield bundle


@pytest.fixture
def stage(runtime, furnished):
    furnished.linux["namespaces"].append({"type": "network"})  # for the guardian to make
    furnished.limit(cpu={"quota": 95_000, "period": 100_000})  # so that `start` posts a timekeeper
    return Stage(runtime, furnished)
