"""How late the deadline ends a container, and what the guardian costs."""

import json
import os
import re
import select
import time
from pathlib import Path

from job import Bench
from testbed.bundle import Bundle
from testbed.process import run
from timing import Sample, Table, command

DEADLINE = 0.5
SPIN = "for i in $(seq 64); do while :; do :; done & done; wait"


def _create(bench: Bench, bundle: Bundle) -> int:
    quiet = ["/bin/sh", "-c", '"$@" 2>/dev/null', "-"]
    command([*quiet, *bench.cordon.argv("create", "--bundle", bundle.save(), "box")])()
    return int(json.loads(run(*bench.cordon.argv("state", "box")).stdout)["pid"])


def _lateness(bench: Bench, bundle: Bundle) -> float:
    """From just before `start` is called until the whole pid namespace has ended, less the deadline."""
    guardian = os.pidfd_open(_create(bench, bundle.deadline(f"{DEADLINE}s")))
    started = time.perf_counter()
    command(bench.cordon.argv("start", "box"))()
    select.select([guardian], [], [], 60)
    late = time.perf_counter() - started - DEADLINE
    os.close(guardian)
    command(bench.cordon.argv("delete", "box"))()
    return late * 1000


def _count(pid: int, file: str, pattern: str) -> int:
    return sum(map(int, re.findall(pattern + r":\s+(\d+)", Path(f"/proc/{pid}/{file}").read_text())))


def measure(bench: Bench) -> None:
    table = Table("Workload", "Ends after the deadline by, in ms", "Worst")
    for workload, script, quota in (("asleep", "sleep 60", 200_000), ("64 spinning on 2 CPUs", SPIN, 200_000),
                                    ("64 spinning on 0.1 CPU", SPIN, 10_000)):
        bundle = bench.bundle("sh", "-c", script).limit(cpu={"quota": quota, "period": 100_000})
        sample = Sample([_lateness(bench, bundle) for _ in range(10)])
        table.row(workload, sample, f"{max(sample.values):.1f}")

    table = Table("Guardian", "Private memory (`RssAnon`), in KiB", "Wake-ups in 3 s")
    for config, variables in (("as above", 0), ("with a 1 MiB environment", 1024)):
        bundle = bench.bundle("sleep", "60")
        bundle.process["env"] += [f"V{index}={'x' * 1024}" for index in range(variables)]
        pid = _create(bench, bundle)
        command(bench.cordon.argv("start", "box"))()
        time.sleep(0.2)
        before = _count(pid, "status", "ctxt_switches")
        time.sleep(3)
        table.row(config, _count(pid, "status", "RssAnon"),
                  _count(pid, "status", "ctxt_switches") - before)
        command(bench.cordon.argv("delete", "--force", "box"))()
