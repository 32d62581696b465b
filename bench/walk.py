"""What searching a workspace adds to a start, beside `find`."""

import os
from pathlib import Path

from job import Bench
from testbed import programs
from timing import Table, command, compare

FILES_PER_FOLDER, FOLDERS_PER_FOLDER = 10, 10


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


def measure(bench: Bench) -> None:
    table = Table("Entries", "Added to `run`, in ms", "`find -name .git`, in ms", "Share of `find`")
    empty = bench.folder / "empty"
    empty.mkdir()
    for entries in (1_100, 110_000, 1_100_000):
        tree = bench.folder / f"tree-{entries}"
        grow_tree(tree, entries)
        os.sync()
        bundles = {source: bench.bundle("true").bind(source, "/work").save() for source in (empty, tree)}
        samples = compare({
            "empty": command(bench.cordon.argv("run", "--bundle", bundles[empty], "box")),
            "tree": command(bench.cordon.argv("run", "--bundle", bundles[tree], "box")),
            "find": command([str(programs.system("find")), str(tree), "-name", ".git"]),
        }, rounds=3, each=2 if entries > 200_000 else 7)
        added = samples["tree"].median - samples["empty"].median
        table.row(f"{entries:,}", f"{added:.1f}", samples["find"], f"{added / samples['find'].median:.2f}")
