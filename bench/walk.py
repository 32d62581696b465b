"""What searching a workspace adds to a start, beside `find`."""

import os
from pathlib import Path

from job import Bench
from testbed import programs
from testbed.process import run
from timing import Job, Sample, Table, command, compare

FILES_PER_FOLDER, FOLDERS_PER_FOLDER = 10, 10
COLD_ENTRIES = 110_000


def grow_tree(top: Path, entries: int) -> None:
    """Shaped like a checkout with its dependencies: one entry in eleven is a folder."""
    folders = [str(top)]
    top.mkdir()
    for index in range(entries // (FILES_PER_FOLDER + 1)):
        folder = f"{folders[index // FOLDERS_PER_FOLDER]}/package-{index}"
        os.mkdir(folder)
        folders.append(folder)
        for number in range(FILES_PER_FOLDER):
            os.mknod(f"{folder}/source-{number}.js", 0o644)


def _jobs(bench: Bench, tree: Path, empty: Path) -> dict[str, Job]:
    def run_with(source: Path) -> Job:
        return command(bench.cordon.argv("run", "--bundle", bench.bundle("true").bind(source, "/work").save(), "box"))
    return {"empty": run_with(empty), "tree": run_with(tree),
            "find": command([str(programs.system("find")), str(tree), "-name", ".git"])}


def _cold(bench: Bench, tree: Path, empty: Path) -> dict[str, Sample]:
    """On a file system of its own, mounted anew each time, so that the host's caches need not be dropped."""
    image, point = bench.folder / "cold.ext4", bench.folder / "cold"
    point.mkdir()
    run("mke2fs", "-q", "-t", "ext4", "-N", 2 * COLD_ENTRIES, "-d", tree, image, "1G", timeout=600)

    def mount_anew() -> None:
        run("umount", point, check=False)
        run("mount", "-o", "loop", image, point)

    samples = compare(_jobs(bench, point, empty), rounds=3, each=1, before=mount_anew, warm_up=False)
    run("umount", point)
    return samples


def _row(table: Table, title: str, samples: dict[str, Sample]) -> None:
    added = samples["tree"].median - samples["empty"].median
    table.row(title, f"{added:.1f}", samples["find"], f"{added / samples['find'].median:.2f}")


def measure(bench: Bench) -> None:
    table = Table("Entries", "Added to `run`, in ms", "`find -name .git`, in ms", "Share of `find`")
    empty = bench.folder / "empty"
    empty.mkdir()
    for entries in (1_100, 110_000, 1_100_000):
        tree = bench.folder / f"tree-{entries}"
        grow_tree(tree, entries)
        os.sync()
        samples = compare(_jobs(bench, tree, empty), rounds=3, each=2 if entries > 200_000 else 7)
        _row(table, f"{entries:,}", samples)
        if entries == COLD_ENTRIES:
            _row(table, f"{entries:,}, cold", _cold(bench, tree, empty))
