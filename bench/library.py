"""The library's calls beside the command that they start."""

import subprocess
from functools import partial

from job import Bench
from testbed import programs
from timing import Job, Table, command, compare, compare_idle


def call(host: subprocess.Popen[bytes], letter: bytes) -> None:
    assert host.stdin and host.stdout
    host.stdin.write(letter)
    if host.stdout.read(1) != letter:
        raise RuntimeError("the library's call failed")


def measure(bench: Bench) -> None:
    folder = bench.folder / "library"
    folder.mkdir()
    policy = bench.folder / "library.json"
    policy.write_text(f'{{"presets": ["system"], "read_write_paths": ["{folder}"], "working_dir": "{folder}"}}')
    argv = [programs.RUNTIME.with_name("cordon-library-bench"), programs.CORDON, folder]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
                          env={"PATH": "/usr/sbin:/usr/bin"}) as host:
        jobs: dict[str, Job] = {"`cordon`": command([str(programs.CORDON), "--policy", str(policy), "true"]),
                                "`run()`": partial(call, host, b"r"), "`start().wait()`": partial(call, host, b"s")}
        table = Table("`true`, ms", *jobs)
        table.row("idle host", *compare_idle(jobs).values())
        table.row("back to back", *compare(jobs).values())
