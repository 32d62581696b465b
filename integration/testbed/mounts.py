"""Mounts that a test makes on its own private host."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .process import run


@contextmanager
def tmpfs_at(point: Path, options: str = "defaults", lazy: bool = False) -> Iterator[Path]:
    """Makes the folder if it is missing. Unless `lazy`, the test fails if the mount is still in use at the end."""
    point.mkdir(parents=True, exist_ok=True)
    run("mount", "-t", "tmpfs", "-o", options, "tmpfs", point)
    try:
        yield point
    finally:
        run("umount", *(["--lazy"] if lazy else []), point)


def after(script: str) -> list[str]:
    """A command prefix that first changes the mounts, for that command alone."""
    return ["unshare", "--mount", "sh", "-c", f'{script} && exec "$@"', "sh"]
