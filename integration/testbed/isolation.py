"""Gives the test run a host of its own.

    supervisor   stays outside, and removes the run's cgroups and files however the run ends
      init       pid 1 of new pid, mount, network, ipc, uts and cgroup namespaces; records how orphans end
        pytest

So tests, daemons and the runtime all use their default paths, yet several runs can share a machine and none changes it.
"""

import ctypes
import os
import signal
import sys
import tempfile
import traceback
from pathlib import Path
from typing import NoReturn

from . import cgroups
from .process import TIMEOUT, run, wait_for

EXITS = Path("/run/testbed/exits")
LAYERED = ("/etc", "/var/lib", "/var/cache")
EMPTIED = ("/etc/cordon", "/etc/docker", "/etc/containerd", "/etc/cni", "/var/cache/cordon", "/var/lib/cordon",
           "/var/lib/docker", "/var/lib/containerd", "/var/lib/containers", "/var/lib/cni")

CLONE_NEWNS, CLONE_NEWCGROUP, CLONE_NEWUTS = 0x20000, 0x2000000, 0x4000000
CLONE_NEWIPC, CLONE_NEWPID, CLONE_NEWNET = 0x8000000, 0x20000000, 0x40000000
PR_SET_PDEATHSIG = 1

_libc = ctypes.CDLL(None, use_errno=True)
_outer_namespaces: dict[str, int] = {}


def enter() -> Path:
    """Returns, in a new process inside the namespaces, a folder that lasts as long as the run."""
    folder = Path(tempfile.mkdtemp(prefix="cordon-test-"))
    folder.chmod(0o755)
    hierarchies = cgroups.hierarchies()
    subtrees = [_make_subtree(hierarchy, folder.name) for hierarchy in hierarchies]
    _outer_namespaces.update(mount=os.open("/proc/self/ns/mnt", os.O_RDONLY),
                             net=os.open("/proc/self/ns/net", os.O_RDONLY))
    if init := _fork_into_pid_namespace():
        _supervise(init, subtrees, folder)
    try:
        _join(subtrees)
        _call("unshare", CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP)
        _mount_kernel_views(hierarchies)
        _mount_private_folders(folder)
        run("ip", "link", "set", "lo", "up")
    except Exception:
        traceback.print_exc()
        os._exit(1)
    if tests := os.fork():
        _reap(tests)
    return folder


def outside() -> list[str]:
    """A command prefix for the machine's real mounts and network. Only downloads need it."""
    if not _outer_namespaces:
        return []
    return ["nsenter", *(f"--{kind}=/proc/1/fd/{fd}" for kind, fd in _outer_namespaces.items())]


def wait_for_orphan(pid: int, timeout: float = TIMEOUT) -> int:
    """The status, as an engine would report it, of a process that `create` or `exec --detach` left running."""
    record = EXITS / str(pid)
    wait_for(lambda: record.exists() and record.read_text(), f"process {pid} to end", timeout, 0.005)
    return int(record.read_text())


def forget_orphans() -> None:
    """Process ids are reused, so a record must not outlive its test."""
    for record in EXITS.iterdir():
        record.unlink()


def _call(function: str, *arguments: int) -> None:
    if getattr(_libc, function)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def _shell_status(wait_status: int) -> int:
    code = os.waitstatus_to_exitcode(wait_status)
    return code if code >= 0 else 128 - code


def _make_subtree(hierarchy: cgroups.Hierarchy, name: str) -> Path:
    # On v2 a cgroup that holds processes cannot hand controllers down, so ours cannot be the parent.
    parent = hierarchy.mount_point if cgroups.is_v2() else hierarchy.path_of("self")
    if cgroups.is_v2():
        cgroups.delegate(parent)
    cgroups.make(parent / name)
    return parent / name


def _fork_into_pid_namespace() -> int:
    own = os.open("/proc/self/ns/pid", os.O_RDONLY)
    sys.stdout.flush()
    _call("unshare", CLONE_NEWPID)
    if child := os.fork():
        _call("setns", own, CLONE_NEWPID)  # or the supervisor could start nothing once init is dead
    else:
        _call("prctl", PR_SET_PDEATHSIG, signal.SIGKILL)
    os.close(own)
    return child


def _join(subtrees: list[Path]) -> None:
    for subtree in subtrees:
        (subtree / "cgroup.procs").write_text("0")


def _mount_kernel_views(hierarchies: list[cgroups.Hierarchy]) -> None:
    run("mount", "--make-rprivate", "/")
    run("mount", "-t", "proc", "proc", "/proc")
    run("umount", "--lazy", "/sys")
    run("mount", "-t", "sysfs", "sysfs", "/sys")
    if all(each.mount_point != cgroups.ROOT for each in hierarchies):
        run("mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", cgroups.ROOT)
    for each in hierarchies:
        each.mount_point.mkdir(exist_ok=True)
        run("mount", "-t", each.kind, "-o", each.options, each.kind, each.mount_point)
        if "," in each.mount_point.name:
            for controller in each.mount_point.name.split(","):
                (cgroups.ROOT / controller).symlink_to(each.mount_point.name)
    if cgroups.is_v2():
        cgroups.make(cgroups.ROOT / "init")
        _join([cgroups.ROOT / "init"])
        cgroups.delegate(cgroups.ROOT)


def _mount_private_folders(folder: Path) -> None:
    run("mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", "/run")
    run("mount", "-t", "tmpfs", "tmpfs", "/dev/shm")
    EXITS.mkdir(parents=True)
    # The layers let us make mount points, and tests edit /etc, without touching the machine.
    for path in LAYERED:
        upper, work = (Path(f"/run/testbed/{part}{path}") for part in ("upper", "work"))
        upper.mkdir(parents=True)
        work.mkdir(parents=True)
        run("mount", "-t", "overlay", "-o", f"lowerdir={path},upperdir={upper},workdir={work}", "overlay", path)
    for path in EMPTIED:
        source = Path(f"{folder}/host{path}")
        source.mkdir(parents=True)
        Path(path).mkdir(exist_ok=True)
        run("mount", "--bind", source, path)
    # As under systemd, so that a mount which a runtime leaks shows up here.
    run("mount", "--make-rshared", "/")


def _reap(tests: int) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    while True:
        pid, status = os.wait()
        if pid == tests:
            cgroups.thaw(cgroups.ROOT)  # a frozen process would keep the namespace from ending
            os._exit(_shell_status(status))
        (EXITS / str(pid)).write_text(str(_shell_status(status)))


def _supervise(init: int, subtrees: list[Path], folder: Path) -> NoReturn:
    def abort(*_: object) -> None:
        os.kill(init, signal.SIGKILL)
        for subtree in subtrees:
            cgroups.thaw(subtree)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the terminal sends it to pytest as well
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, abort)
    _, status = os.waitpid(init, 0)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    for subtree in subtrees:
        cgroups.remove(subtree)
    run("rm", "-rf", "--one-file-system", folder, timeout=600)
    os._exit(_shell_status(status))
