"""The workload's own speed, once it runs."""

import shutil

from job import Bench
from testbed import programs
from testbed.bundle import Bundle
from testbed.process import run
from timing import Table, command, compare

OWNER = 1000
COMPILE = "for f in src/base/*.cpp; do /usr/bin/g++ -std=c++20 -iquote src -c $f -o out.o || exit; done"


def _compiler(bench: Bench, uid: int) -> Bundle:
    """Cordon maps the workspace to uid 0. A peer must run as its owner."""
    bundle = bench.bundle("sh", "-c", COMPILE).user(uid).bind("/usr", "/usr", "ro")
    for name in ("lib", "lib64"):
        (bundle.rootfs / name).symlink_to(f"usr/{name}")
    shutil.copytree(programs.CHECKOUT / "src/base", bundle.path / "work/src/base")
    run("chown", "-R", f"{OWNER}:{OWNER}", bundle.path / "work")
    bundle.process["cwd"] = "/work"
    return bundle.bind(bundle.path / "work", "/work")


def measure(bench: Bench) -> None:
    table = Table("Workload, in ms", "cordon", "crun", "crun / cordon")
    bench.leave_unwalked("/usr")

    def row(title: str, ours: Bundle, theirs: Bundle, rounds: int) -> None:
        table.ratio_row(title, compare({
            runtime.name: command(runtime.argv("run", "--bundle", bundle.save(), "box"))
            for runtime, bundle in ((bench.cordon, ours), (bench.crun, theirs))}, rounds=rounds, each=1, warm_up=False))

    calls = bench.bundle("sh", "-c", "dd if=/dev/zero of=/dev/null bs=1 count=2000000 2>/dev/null")
    row("4 million `read` and `write` calls", calls, calls, 11)
    row("A compile in an id-mapped workspace", _compiler(bench, 0), _compiler(bench, OWNER), 5)
