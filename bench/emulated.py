"""Cgroup v2, with and without systemd, in an emulated guest. Only the ratios and the counts mean anything."""

import shlex

from job import Bench
from testbed import debian
from testbed.guest import Guest
from testbed.process import run, write
from timing import Sample, Table

RUNS = 8
DRIVERS = [("cgroup v2", "", "/bench/box"), ("systemd", "--systemd-cgroup", "system.slice:bench:box")]
PROGRAMS = {"cordon": "/opt/cordon/cordon-runtime", "crun": "/usr/bin/crun"}


def _times(guest: Guest, line: str) -> Sample:
    script = (f"for i in $(seq 0 {RUNS}); do a=$EPOCHREALTIME; {line} || exit; echo $a $EPOCHREALTIME; done")
    pairs = (row.split() for row in guest.run(f"bash -c {shlex.quote(script)}", timeout=600).stdout.splitlines()[1:])
    return Sample([(float(end) - float(start)) * 1000 for start, end in pairs])


def _system_calls(guest: Guest, line: str) -> str:
    summary = guest.run(f"strace -f -c -U calls -o /tmp/calls {line} && tail -n 1 /tmp/calls", timeout=600).stdout
    return summary.split()[0]


def measure(bench: Bench) -> None:
    table = Table("`run`, emulated", "crun / cordon", "cordon's system calls", "crun's")
    bundle = bench.bundle("true")
    bundle.config["mounts"] = [mount for mount in bundle.config["mounts"] if mount["type"] != "bind"]
    (bench.folder / "guest").mkdir()
    with debian.boot("debian13", bench.folder / "guest") as guest:
        run("tar", "-C", bundle.path, "-cf", guest.shared / "bundle.tar", ".")
        guest.run("mkdir /tmp/bundle && tar -C /tmp/bundle -xf /share/bundle.tar")
        for title, flag, path in DRIVERS:
            bundle.linux["cgroupsPath"] = path
            write(guest.shared / "config.json", (bundle.save() / "config.json").read_text())
            guest.run("cp /share/config.json /tmp/bundle")
            lines = [f"{program} {flag} run --bundle /tmp/bundle box </dev/null" for program in PROGRAMS.values()]
            ours, theirs = (_times(guest, line) for line in lines)
            table.row(title, f"{theirs.median / ours.median:.2f}", *(_system_calls(guest, line) for line in lines))
