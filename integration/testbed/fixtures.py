"""The fixtures that tests ask for by name. Engines start on first use and last for the run."""

import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import cast

import pytest

from . import artefacts, daemons, isolation, programs
from .bundle import Bundle, Json, make_busybox_root
from .engine import IMAGE, TOOLCHAIN_IMAGE, Ctr, Engine
from .process import Word, run, unique, write
from .runtime import Runtime

HOST_POLICY = Path("/etc/cordon/host-policy.json")


def new_folder(prefix: str) -> Path:
    """A folder that every user can enter, unlike pytest's tmp_path. It is removed when the run ends."""
    folder = Path(tempfile.mkdtemp(prefix=f"{prefix}-"))
    folder.chmod(0o755)
    return folder


def cleaned(engine: Engine) -> Iterator[Engine]:
    yield engine
    engine.clean_up()


@pytest.fixture(autouse=True)
def _forget_orphans() -> None:
    isolation.forget_orphans()


@pytest.fixture
def workdir() -> Path:
    """An empty folder that every user can enter and every engine can mount."""
    return new_folder("work")


@pytest.fixture
def host_policy() -> Iterator[Callable[[Json | str], Path]]:
    """Call it with a dictionary or text to set the host policy, for every engine, until the test ends."""
    yield lambda policy: write(HOST_POLICY, policy if isinstance(policy, str) else json.dumps(policy))
    HOST_POLICY.unlink(missing_ok=True)


@pytest.fixture(scope="session")
def busybox_root() -> Path:
    return make_busybox_root(new_folder("busybox"))


@pytest.fixture(scope="session")
def busybox_archive(busybox_root: Path) -> Path:
    archive = new_folder("image") / "busybox.tar"
    run("tar", "-C", busybox_root, "--numeric-owner", "-cf", archive, ".")
    return archive


@pytest.fixture
def make_bundle(busybox_root: Path) -> Callable[[], Bundle]:
    """For a test that needs several bundles. Containers that run at once need one each, as it names their cgroup."""
    folder = new_folder("bundles")
    return lambda: Bundle(folder / unique("bundle"), busybox_root)


@pytest.fixture
def bundle(make_bundle: Callable[[], Bundle]) -> Bundle:
    return make_bundle()


def _runtime(program: Path) -> Iterator[Runtime]:
    runtime = Runtime(program, new_folder("runtime"))
    yield runtime
    runtime.clean_up()


@pytest.fixture
def runtime() -> Iterator[Runtime]:
    """The runtime under test."""
    yield from _runtime(programs.RUNTIME)


@pytest.fixture
def runc() -> Iterator[Runtime]:
    """The control."""
    yield from _runtime(programs.system("runc"))


@pytest.fixture(scope="session")
def _containerd() -> Iterator[list[Word]]:
    with daemons.containerd(new_folder("containerd")) as client:
        yield client


@pytest.fixture(scope="session")
def _docker(_containerd: list[Word], busybox_archive: Path) -> Iterator[Engine]:
    with daemons.docker(new_folder("docker")) as engine:
        daemons.import_image(engine, busybox_archive)
        yield engine


@pytest.fixture(scope="session")
def _remapped_docker(_containerd: list[Word], busybox_archive: Path) -> Iterator[Engine]:
    with daemons.remapped_docker(new_folder("docker")) as engine:
        daemons.import_image(engine, busybox_archive)
        yield engine


@pytest.fixture(scope="session")
def _podman4(busybox_archive: Path) -> Iterator[Engine]:
    with daemons.podman("podman4", programs.system("podman"), new_folder("podman"), "10.88.0.0/16") as engine:
        daemons.import_image(engine, busybox_archive)
        yield engine


@pytest.fixture(scope="session")
def _podman5(busybox_archive: Path) -> Iterator[Engine]:
    with daemons.podman("podman5", artefacts.peers() / "bin/podman", new_folder("podman"), "10.89.0.0/16") as engine:
        daemons.import_image(engine, busybox_archive)
        yield engine


@pytest.fixture(scope="session")
def saved_image(_docker: Engine) -> Path:
    """The busybox image in the form that `ctr image import` takes."""
    archive = new_folder("image") / "saved.tar"
    _docker.call("save", "--output", archive, IMAGE)
    return archive


@pytest.fixture(scope="session")
def _ctr(_containerd: list[Word], saved_image: Path) -> Ctr:
    client = Ctr(_containerd, programs.RUNTIME)
    client.call("image", "import", saved_image)
    return client


@pytest.fixture(scope="session")
def toolchain_image(_docker: Engine) -> str:
    """The name of a Debian image in `docker` with real build tools. Tests that use it are long."""
    daemons.import_image(_docker, artefacts.toolchain(), TOOLCHAIN_IMAGE)
    return TOOLCHAIN_IMAGE


@pytest.fixture
def docker(_docker: Engine) -> Iterator[Engine]:
    yield from cleaned(_docker)


@pytest.fixture
def remapped_docker(_remapped_docker: Engine) -> Iterator[Engine]:
    """Docker with userns-remap, and no network."""
    yield from cleaned(_remapped_docker)


@pytest.fixture
def podman4(_podman4: Engine) -> Iterator[Engine]:
    """The distribution's Podman: 4.3 on Debian 12."""
    yield from cleaned(_podman4)


@pytest.fixture
def podman5(_podman5: Engine) -> Iterator[Engine]:
    """Podman 5.8 from conda-forge."""
    yield from cleaned(_podman5)


@pytest.fixture(params=["docker", "podman4", "podman5"])
def engine(request: pytest.FixtureRequest) -> Engine:
    """Runs the test once for each engine with Docker's command line."""
    return cast(Engine, request.getfixturevalue(request.param))


@pytest.fixture
def ctr(_ctr: Ctr) -> Iterator[Ctr]:
    yield _ctr
    _ctr.clean_up()
