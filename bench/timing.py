"""Timing of whole commands, and tables of the results."""

import os
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

Job = Callable[[], object]

IDLE_GAP = 0.08
_NULL = os.open(os.devnull, os.O_RDWR)
_QUIET = [(os.POSIX_SPAWN_DUP2, _NULL, 0), (os.POSIX_SPAWN_DUP2, _NULL, 1)]
_ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin"}


def launch(argv: Sequence[str]) -> int:
    """Lighter than subprocess, whose own time would count for every contender."""
    return os.posix_spawn(argv[0], list(argv), _ENVIRONMENT, file_actions=_QUIET)


def finish(pid: int, argv: Sequence[str], expected: int = 0) -> None:
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if status != expected:
        raise RuntimeError(f"{' '.join(argv)} exited with {status}")


def command(*calls: Sequence[str]) -> Job:
    """A job that makes these calls in turn."""
    def job() -> None:
        for argv in calls:
            finish(launch(argv), argv)
    return job


@dataclass(frozen=True)
class Sample:
    values: Sequence[float]

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    def __str__(self) -> str:
        digits = 2 if self.median < 10 else 1 if self.median < 100 else 0
        if len(self.values) == 1:
            return f"{self.median:.{digits}f}"
        low, _, high = statistics.quantiles(self.values, n=4)
        return f"{self.median:.{digits}f} ({low:.{digits}f}–{high:.{digits}f})"


def compare(jobs: Mapping[str, Job], *, gap: float = 0, rounds: int = 5, each: int = 40,
            before: Job = lambda: None, warm_up: bool = True) -> dict[str, Sample]:
    """Milliseconds for each job. They take turns, so that a slow spell of the machine falls on all of them."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            time.sleep(0.3)  # the kernel finishes tearing down the last contender's namespaces
            if warm_up:
                job()
            for _ in range(each):
                before()
                if gap:
                    time.sleep(gap)
                started = time.perf_counter()
                job()
                times[name].append((time.perf_counter() - started) * 1000)
    return {name: Sample(values) for name, values in times.items()}


def compare_idle(jobs: Mapping[str, Job], before: Job = lambda: None) -> dict[str, Sample]:
    return compare(jobs, gap=IDLE_GAP, each=10, before=before)


class Table:
    """Prints Markdown as the rows arrive."""

    def __init__(self, *headings: str) -> None:
        print()
        self.row(*headings)
        print("|---|" + "--:|" * (len(headings) - 1))

    def row(self, *cells: object) -> None:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)

    def ratio_row(self, title: str, samples: Mapping[str, Sample], peer: str = "crun") -> None:
        self.row(title, *samples.values(), f"{samples[peer].median / samples['cordon'].median:.2f}")
