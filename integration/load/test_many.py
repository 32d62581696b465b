"""Many containers, in a row and at once, leak nothing."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

from testbed import programs
from testbed.process import run, unique, wait_for

BATCH = 250
LARGEST_STORE = 17 << 20


def counts(quick, long):
    return pytest.mark.parametrize("count", [quick, pytest.param(long, marks=pytest.mark.long)])


def available_memory():
    return int(re.search(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())[1])


def test_the_census_sees_each_kind(runtime, bundle, census, workdir):
    container = runtime.create(bundle)
    run("mount", "-t", "tmpfs", "tmpfs", workdir)
    assert set(census.added()) == {"process", "cgroup", "mount", "namespace", "state"}
    run("umount", workdir)
    with open(f"/proc/{container.pid}/ns/net"):
        container.delete("--force")
        container.wait()
        assert set(census.added()) == {"namespace"}
    census.expect_nothing()


@counts(60, 10_000)
def test_runs_in_a_row(runtime, bundle, explain, census, workdir, count):
    path, at_first = bundle.seccomp().shell("exit 7").save(), available_memory()

    def in_the_foreground():
        return runtime.call("run", "--bundle", path, unique("box"), check=False).status

    def as_an_engine():
        container = runtime.start(bundle)
        status = container.wait()
        container.delete()
        return status

    def by_the_command():
        return run(programs.CORDON, "/bin/sh", "-c", "exit 7", cwd=workdir, check=False).status

    ways = [in_the_foreground] * 18 + [as_an_engine, by_the_command]
    for first in range(0, count, BATCH):
        assert {ways[index % len(ways)]() for index in range(first, min(first + BATCH, count))} == {7}
        census.expect_nothing()
        assert sum(file.stat().st_size for file in explain.store.rglob("*.jsonl")) < LARGEST_STORE
        wait_for(lambda: available_memory() > at_first / 2, "the kernel to free namespaces and cgroups")
    reports = json.loads(explain.call("report", "--all", "--json").stdout)["reports"]
    assert min(count, 1000) <= len(reports) <= count
    assert {(each["outcome"], each["status"], each["clean_up"]) for each in reports} == {("exited", 7, "complete")}


@counts(24, 500)
def test_live_at_once(runtime, bundle, explain, census, count):
    del bundle.linux["cgroupsPath"]  # each then has the default, named after its id
    bundle.command("sleep", "600").limit(memory={"limit": 16 << 20}, pids={"limit": 5}).deadline("10m")
    containers = [runtime.start(bundle) for _ in range(count)]
    # With fewer descriptors than containers, at the larger count.
    listed = json.loads(run("prlimit", "--nofile=64", *runtime.argv("list", "--format", "json")).stdout)
    assert {each["id"]: each["status"] for each in listed} == {each.id: "running" for each in containers}
    assert sum(name.startswith("pid:") for name in census.added()["namespace"]) == count
    assert not {each.id for each in containers} & set(explain.clean())

    stopped, killed = containers[::2], containers[1::2]
    for container in stopped:
        container.kill("TERM")
    for container in killed:
        container.delete("--force")
    assert Counter(each.wait() for each in containers) == {143: len(stopped), 137: len(killed)}
    for container in stopped:
        container.delete()
    census.expect_nothing()
    reports = json.loads(explain.call("report", "--all", "--json").stdout)["reports"]
    assert Counter((each["status"], each["clean_up"]) for each in reports) == {
        (143, "complete"): len(stopped), (137, "complete"): len(killed)}
