"""`cordon true` in an empty folder, beside bubblewrap with the same mounts."""

import json
import os

from job import Bench
from testbed import programs
from testbed.process import run
from timing import Table, command, compare, compare_idle

_KERNEL = ("/proc", "/sys", "/dev")


def _same_mounts() -> list[str]:
    """Read from inside the box, so that the two cannot drift apart."""
    def inside(*argv: str) -> str:
        return run("env", "-i", "PATH=/usr/sbin:/usr/bin", programs.CORDON, *argv).stdout

    options = ["--proc", "/proc", "--dev", "/dev", "--mqueue", "/dev/mqueue", "--ro-bind", "/sys", "/sys"]
    table = json.loads(inside("findmnt", "--json", "--list", "--output=TARGET,FSTYPE,VFS-OPTIONS"))
    for mount in sorted(table["filesystems"], key=lambda each: str(each["target"])):
        place = mount["target"]
        if place == "/" or (place.startswith(_KERNEL) and place != "/dev/shm"):
            continue
        if mount["fstype"] == "tmpfs" and place not in (os.getcwd(), "/etc/hosts"):
            options += ["--tmpfs", place]
        else:
            options += ["--ro-bind" if mount["vfs-options"].startswith("ro") else "--bind", place, place]
    for line in inside("find", "/", "-xdev", "-type", "l", "-printf", r"%l\t%p\n").splitlines():
        options += ["--symlink", *line.split("\t")]
    return options


def measure(bench: Bench) -> None:
    empty = bench.folder / "command"
    empty.mkdir()
    before = os.getcwd()
    os.chdir(empty)
    jobs = {"cordon": command([str(programs.CORDON), "true"]),
            "bwrap": command([str(programs.system("bwrap")), "--unshare-all", *_same_mounts(), "true"])}
    table = Table("`true` with no engine, ms", "cordon", "bwrap --unshare-all", "ratio")
    for label, times in ("idle host", compare_idle(jobs)), ("back to back", compare(jobs)):
        table.row(label, times["cordon"], times["bwrap"], f"{times['cordon'].median / times['bwrap'].median:.2f}")
    os.chdir(before)
