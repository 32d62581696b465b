import shutil

import pytest

from contract.support import ask_for_everything
from testbed import programs


@pytest.fixture
def bundle(bundle):
    """The usual bundle, with the probe in its root."""
    shutil.copy(programs.PROBE, bundle.rootfs / "bin/probe")
    return bundle


@pytest.fixture
def greedy(bundle):
    """A bundle that asks for everything unsafe."""
    return ask_for_everything(bundle)
