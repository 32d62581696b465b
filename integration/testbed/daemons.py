"""Private engines. They run inside the test run's namespaces (see isolation), at their default paths."""

import json
import resource
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from . import programs
from .bundle import SEARCH_PATH, Json
from .engine import IMAGE, Engine
from .process import Daemon, Word, run, write

CONTAINERD_SOCKET = "/run/containerd/containerd.sock"
DOCKER_SOCKET = "unix:///run/docker.sock"
REMAPPED_ROOT = 200000

# The engines' default, 1048576, is more than a process without CAP_SYS_RESOURCE may ask for.
OPEN_FILES = resource.getrlimit(resource.RLIMIT_NOFILE)[1]


def import_image(engine: Engine, archive: Word, name: str = IMAGE) -> None:
    """The default command lets the image serve as a Pod's sandbox too."""
    engine.call("import", "--change", f"ENV PATH={SEARCH_PATH}", "--change", 'CMD ["sleep", "86400"]', archive, name,
                timeout=900)


@contextmanager
def containerd(folder: Path) -> Iterator[list[Word]]:
    """Yields ctr's command line."""
    config = write(folder / "containerd.toml", 'version = 2\ndisabled_plugins = '
                   '["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]\n')
    with closing(Daemon(programs.system("containerd"), "--config", config, log=folder / "containerd.log")) as daemon:
        daemon.wait_until(Path(CONTAINERD_SOCKET).exists, "containerd's socket")
        yield [programs.system("ctr"), "--address", CONTAINERD_SOCKET]


@contextmanager
def _dockerd(name: str, folder: Path, socket: str, settings: Json, *wrapper: str) -> Iterator[Engine]:
    config = write(folder / f"{name}.json", json.dumps({
        "hosts": [socket],
        "containerd": CONTAINERD_SOCKET,
        "exec-opts": ["native.cgroupdriver=cgroupfs"],
        "runtimes": {"cordon": {"path": str(programs.RUNTIME)}},
        **settings,
    }))
    engine = Engine(name, [programs.system("docker"), "--host", socket])
    with closing(Daemon(*wrapper, programs.system("dockerd"), "--config-file", config,
                        log=folder / f"{name}.log")) as daemon:
        daemon.wait_until(lambda: engine.call("version", check=False).status == 0, "dockerd to answer")
        yield engine


@contextmanager
def docker(folder: Path, settings: Json | None = None) -> Iterator[Engine]:
    with _dockerd("docker", folder, DOCKER_SOCKET, settings or {}) as engine:
        yield engine


@contextmanager
def remapped_docker(folder: Path) -> Iterator[Engine]:
    """A second dockerd with userns-remap. It gets a network namespace, or it would delete the first one's bridge."""
    for name in ("subuid", "subgid"):
        write(Path("/etc") / name, f"nobody:{REMAPPED_ROOT}:65536\n")
    settings = {"userns-remap": "nobody:65534", "exec-root": "/run/docker/remap", "pidfile": "/run/docker-remap.pid",
                "bridge": "none", "iptables": False}
    with _dockerd("docker-remap", folder, "unix:///run/docker-remap.sock", settings, "unshare", "--net") as engine:
        yield engine


@contextmanager
def spare_docker(folder: Path) -> Iterator[Engine]:
    """A dockerd that a test may kill, and start again on the same folder. Its pid is in the file "pid" there."""
    settings = {"data-root": f"{folder}/data", "exec-root": "/run/docker/spare", "pidfile": f"{folder}/pid",
                "containerd-namespace": "spare", "bridge": "none", "iptables": False}
    with _dockerd("docker-spare", folder, "unix:///run/docker-spare.sock", settings, "unshare", "--net") as engine:
        yield engine


@contextmanager
def podman(name: str, program: Path, folder: Path, subnet: str) -> Iterator[Engine]:
    """Each release gets a mount namespace, so that both can keep their storage at the default paths."""
    config = write(folder / "containers.conf", f"""
[containers]
default_ulimits = ["nofile={OPEN_FILES}:{OPEN_FILES}", "nproc=32768:32768"]
log_driver = "k8s-file"
[network]
default_subnet = "{subnet}"
[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
runtime = "runc"
[engine.runtimes]
cordon = ["{programs.RUNTIME}"]
runc = ["{programs.system("runc")}"]
""")
    storage = write(folder / "storage.conf", '[storage]\ndriver = "overlay"\nrunroot = "/run/containers/storage"\n'
                                             'graphroot = "/var/lib/containers/storage"\n')
    with closing(Daemon("unshare", "--mount", "--propagation=slave", "sh", "-c", "echo ready; exec cat",
                        log=folder / "namespace.log")) as holder:
        holder.wait_until(holder.log.read_text, "a mount namespace")
        # conmon drops a file into the current folder after an OOM kill.
        inside: list[Word] = ["nsenter", f"--mount=/proc/{holder.process.pid}/ns/mnt", "env", f"--chdir={folder}"]
        for path in ("/var/lib/containers", "/run/containers", "/run/libpod"):
            run(*inside, "mkdir", "-p", f"{folder}{path}", path)
            run(*inside, "mount", "--bind", f"{folder}{path}", path)
        yield Engine(name, [*inside, f"CONTAINERS_CONF={config}", f"CONTAINERS_STORAGE_CONF={storage}",
                            "PODMAN_IGNORE_CGROUPSV1_WARNING=1", program])
