"""Runs the suites inside namespaces and cgroups of their own, and prints Markdown tables."""

import argparse
import os
import platform

import guardian
import verbs
import walk
from job import Bench
from testbed import cgroups, isolation
from testbed.process import run

SUITES = {"verbs": verbs.measure, "guardian": guardian.measure, "walk": walk.measure}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description="Times Cordon beside its peers.")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}; all by default")
    suites = parser.parse_args().suites or list(SUITES)
    if unknown := set(suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    bench = Bench(isolation.enter())
    print(f"Linux {platform.release()}, {os.cpu_count()} CPUs, cgroup {'v2' if cgroups.is_v2() else 'v1'};",
          ", ".join(run(each.program, "--version").stdout.splitlines()[0] for each in bench.runtimes))
    for suite in suites:
        SUITES[suite](bench)


main()
