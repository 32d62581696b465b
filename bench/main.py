"""Runs the suites inside namespaces and cgroups of their own, and prints Markdown tables."""

import argparse
import os
import platform
from pathlib import Path

import command
import emulated
import engines
import guardian
import inputs
import library
import verbs
import walk
import workload
from job import Bench
from testbed import cgroups, isolation
from testbed.process import run

SUITES = {suite.__name__: suite.measure for suite in (
    verbs, command, library, guardian, engines, inputs, walk, workload, emulated)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description="Times Cordon beside its peers.")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}; all by default")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the verbs' times in this SVG file")
    parser.add_argument("--configs", type=Path, metavar="FOLDER", help="also time the config.json files in this folder")
    options = parser.parse_args()
    suites = options.suites or list(SUITES)
    if unknown := set(suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    configs = sorted(options.configs.glob("*.json")) if options.configs else []
    bench = Bench(isolation.enter(), options.chart, [path for path in configs if "ociVersion" in path.read_text()])
    print(f"Linux {platform.release()}, {os.cpu_count()} CPUs, cgroup {'v2' if cgroups.is_v2() else 'v1'};",
          ", ".join(run(each.program, "--version").stdout.splitlines()[0] for each in bench.runtimes))
    for suite in suites:
        SUITES[suite](bench)


main()
