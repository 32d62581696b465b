"""The runtime's verbs, on `true`."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import chart
from job import Bench, Runtime
from testbed import process
from timing import Job, Sample, Table, command, compare, compare_idle, finish, launch

PARALLEL_RUNS, LANES = 300, 8


def _in_lanes(runtime: Runtime, bundles: list[str]) -> Job:
    def job() -> None:
        lane_of: dict[int, int] = {}
        free = list(range(LANES))
        left = PARALLEL_RUNS
        while left or lane_of:
            while left and free:
                lane, left = free.pop(), left - 1
                lane_of[launch(runtime.argv("run", "--bundle", bundles[lane], f"lane{lane}"))] = lane
            ended = os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
            assert ended
            finish(ended.si_pid, [runtime.name, "run"])
            free.append(lane_of.pop(ended.si_pid))
    return job


def _empty_caches() -> None:
    for folder in ("/var/cache/cordon", "/run/bench/crun/.cache"):
        shutil.rmtree(folder, ignore_errors=True)


def _peak_memory(runtime: Runtime, bundle: Path) -> Sample:
    """Through time(1), as a child of Python's would start with Python's own peak."""
    argv = ["/usr/bin/time", "--format=%M", *runtime.argv("run", "--bundle", bundle, "box")]
    return Sample([int(process.run(*argv).stderr) / 1024 for _ in range(9)])


def measure(bench: Bench) -> None:
    table = Table("Work, in ms", "cordon", "crun", "runc", "crun / cordon")
    charted: dict[str, dict[str, Sample]] = {}

    def row(work: str, samples: dict[str, Sample]) -> None:
        table.ratio_row(work, samples)
        charted[work] = samples

    def for_each(job: Callable[[Runtime], Job]) -> dict[str, Job]:
        return {runtime.name: job(runtime) for runtime in bench.runtimes}

    def both_ways(work: str, job: Callable[[Runtime], Job]) -> None:
        row(f"{work}, idle host", compare_idle(for_each(job)))
        row(f"{work}, back to back", compare(for_each(job)))

    bundle = bench.bundle("true").path

    def run(runtime: Runtime) -> Job:
        return command(runtime.argv("run", "--bundle", bundle, "box"))

    both_ways("`run`", run)
    row("`run`, no filter cached", compare_idle(for_each(run), before=_empty_caches))
    both_ways("`create`, `start`, `delete`", lambda runtime: command(
        runtime.argv("create", "--bundle", bundle, "box"), runtime.argv("start", "box"),
        runtime.argv("delete", "--force", "box")))

    lanes = [str(bench.bundle("true").path) for _ in range(LANES)]
    table.ratio_row(f"{PARALLEL_RUNS} runs, {LANES} at a time",
                    compare(for_each(lambda runtime: _in_lanes(runtime, lanes)), rounds=3, each=1, warm_up=False))

    for runtime in bench.runtimes:
        live = bench.bundle("sleep", "600")
        command(runtime.argv("run", "--detach", "--bundle", live.path, "live"))()
    true = process.write(bench.folder / "process.json", json.dumps({**live.process, "args": ["true"]}))
    both_ways("`exec`", lambda runtime: command(runtime.argv("exec", "--process", true, "live")))
    row("`state`", compare(for_each(lambda runtime: command(runtime.argv("state", "live")))))
    for runtime in bench.runtimes:
        command(runtime.argv("delete", "--force", "live"))()
    table.ratio_row("Peak RSS of `run`, in MiB",
                    {runtime.name: _peak_memory(runtime, bundle) for runtime in bench.runtimes})
    if bench.chart:
        bench.chart.write_text(chart.draw(charted))
