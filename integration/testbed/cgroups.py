"""Cgroups on v1, hybrid and v2 hosts."""

import errno
from dataclasses import dataclass
from pathlib import Path

from .process import wait_for

ROOT = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class Hierarchy:
    mount_point: Path
    kind: str
    options: str

    def path_of(self, pid: int | str) -> Path:
        """The cgroup that a process is in."""
        for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers.split(",")[0] in (self.options.split(",") if self.kind == "cgroup" else [""]):
                return self.mount_point / path.lstrip("/")
        raise LookupError(f"process {pid} is in no cgroup of {self.mount_point}")


def is_v2() -> bool:
    return (ROOT / "cgroup.controllers").exists()


def hierarchies() -> list[Hierarchy]:
    rows = (line.split() for line in Path("/proc/self/mounts").read_text().splitlines())
    return [Hierarchy(Path(point), kind, options) for _, point, kind, options, *_ in rows
            if kind in ("cgroup", "cgroup2") and Path(point).is_relative_to(ROOT)]


def of_process(pid: int, controller: str) -> Path:
    """The folder that holds a process's files for a controller such as "memory"."""
    return next(each for each in hierarchies() if is_v2() or controller in each.options.split(",")).path_of(pid)


def existing(path: str) -> list[Path]:
    """The folders that exist for a `cgroupsPath`, in all hierarchies."""
    folders = (each.mount_point / path.lstrip("/") for each in hierarchies())
    return [folder for folder in folders if folder.is_dir()]


def make(folder: Path) -> None:
    folder.mkdir()
    # A new v1 cpuset takes no process until it has CPUs and memory nodes.
    if (folder / "cgroup.clone_children").exists() and (folder / "cpuset.cpus").exists():
        for name in ("cpuset.cpus", "cpuset.mems"):
            (folder / name).write_text((folder.parent / name).read_text())


def delegate(folder: Path) -> None:
    """Hands every v2 controller of a cgroup to its children."""
    controllers = (folder / "cgroup.controllers").read_text().split()
    (folder / "cgroup.subtree_control").write_text(" ".join(f"+{name}" for name in controllers))


def thaw(folder: Path) -> None:
    for state in folder.rglob("freezer.state"):
        state.write_text("THAWED")


def remove(folder: Path) -> None:
    """Removes a subtree whose processes are dead or dying."""
    def removed() -> bool:
        try:
            folder.rmdir()
        except OSError as error:
            if error.errno == errno.EBUSY:
                return False
            raise
        return True

    for child in folder.iterdir():
        if child.is_dir():
            remove(child)
    wait_for(removed, f"{folder} to empty", timeout=10)
