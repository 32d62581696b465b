"""The guests, as fixtures. Each boots on first use."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from . import debian, guest, kubernetes
from .engine import Engine
from .fixtures import cleaned, new_folder
from .guest import Guest
from .kubernetes import Cluster


@pytest.fixture(scope="session")
def small_guest() -> Iterator[Guest]:
    with guest.small(new_folder("guest")) as machine:
        yield machine


@pytest.fixture(scope="session", params=list(debian.SUITES))
def systemd_guest(request: pytest.FixtureRequest) -> Iterator[Guest]:
    """Runs the test in Debian 12 and in Debian 13."""
    with debian.boot(request.param, new_folder("guest")) as machine:
        yield machine


@pytest.fixture(scope="session")
def _guest_engines(systemd_guest: Guest, busybox_archive: Path) -> dict[str, Engine]:
    return debian.engines(systemd_guest, busybox_archive)


@pytest.fixture(params=["docker", "podman", "rootless"])
def guest_engine(request: pytest.FixtureRequest, _guest_engines: dict[str, Engine]) -> Iterator[Engine]:
    """Runs the test with each engine of `systemd_guest`. Parametrize it with indirect=True for fewer."""
    yield from cleaned(_guest_engines[request.param])


# A busy cluster would slow every later test, so it does not outlive its module.
@pytest.fixture(scope="module")
def _cluster(saved_image: Path) -> Iterator[Cluster]:
    with kubernetes.boot(new_folder("guest"), saved_image) as running:
        yield running


@pytest.fixture
def cluster(_cluster: Cluster) -> Iterator[Cluster]:
    yield _cluster
    _cluster.clean_up()
