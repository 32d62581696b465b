"""Limits: pids, memory and CPU are always set, and no priority is raised."""

import re

import pytest

from contract.support import (CAPABILITIES, CEILINGS, GIB, MIB, PRIORITY, Limits, answers, everywhere, limits_of, once,
                              overrides, setting, started)
from testbed import cgroups, probes
from testbed.process import run, unique, wait_for

UNLIMITED = Limits(None, None, None, None)
POLICY = {"ceilings": {"memory": "64MiB", "pids": 50, "cpus": 0.5}}
POLICY_LIMITS = Limits(64 * MIB, 0, 50, 0.5)


def ask(bundle, memory, pids, quota):
    return bundle.limit(memory={"limit": memory}, pids={"limit": pids}, cpu={"quota": quota, "period": 100_000})


@pytest.fixture
def parent(bundle):
    """The bundle's parent cgroup, with limits of its own."""
    name = unique("parent")
    bundle.linux["cgroupsPath"] = f"/{name}/box"
    files = {"pids.max": 30, **({"memory.max": 48 * MIB, "cpu.max": "40000 100000"} if cgroups.is_v2() else
                                {"memory.limit_in_bytes": 48 * MIB, "cpu.cfs_quota_us": 40_000})}
    for file, value in files.items():
        folder = cgroups.ROOT / ("" if cgroups.is_v2() else file.partition(".")[0]) / name
        folder.mkdir(exist_ok=True)
        (folder / file).write_text(str(value))


@pytest.mark.parametrize("asked", [None, 0, -1])
def test_no_request_means_the_ceiling(runtime, runc, bundle, asked):
    if asked is not None:
        ask(bundle, asked, asked, asked)
    for which, expected in ((runtime, CEILINGS), (runc, UNLIMITED)):
        container = which.create(bundle)
        assert limits_of(container.pid) == expected
        container.delete("--force")


def test_a_larger_request_is_cut_to_the_ceiling(runtime, runc, bundle):
    ask(bundle, 8 * GIB, 10_000, 6_400_000).linux["resources"]["memory"]["swap"] = 9 * GIB
    container = runtime.create(bundle)
    assert limits_of(container.pid) == CEILINGS
    assert sum(entry["clause"] == "limits" for entry in overrides(container.state()).values()) >= 4
    container.delete("--force")
    assert limits_of(runc.create(bundle).pid) == Limits(8 * GIB, GIB, 10_000, 64)


def test_a_smaller_request_is_met(runtime, bundle):
    assert limits_of(runtime.create(ask(bundle, 32 * MIB, 20, 25_000)).pid) == Limits(32 * MIB, 0, 20, 0.25)


def test_the_host_policy_sets_the_ceilings(runtime, greedy, host_policy):
    host_policy(POLICY)
    assert limits_of(runtime.create(greedy).pid) == POLICY_LIMITS


def test_a_parent_cgroups_limits_count_as_ceilings(runtime, bundle, parent):
    limits = limits_of(runtime.create(ask(bundle, GIB, 1000, 100_000)).pid)
    assert limits == Limits(48 * MIB, 0, 30, 0.4)


def test_every_process_is_in_the_limited_cgroup(runtime, runc, greedy):
    script = "cut -d: -f3 /proc/self/cgroup | sort -u; cd /sys/fs/cgroup; grep -hs . pids.max pids/pids.max"
    assert everywhere(runtime, greedy, script) == f"/\n{CEILINGS.pids}\n"
    greedy.linux["namespaces"].append({"type": "cgroup"})
    assert once(runc, greedy, script).endswith("\nmax\n")


def test_forks_stop_at_the_limit(runtime, runc, greedy, host_policy):
    host_policy(POLICY)
    for which, children in ((runtime, 50 - 2), (runc, 60)):
        container = which.start(greedy.command("probe", "fill-pids", "60"))
        container.wait_for_output("\n")
        assert container.stdout == f"children {children}\n"
        container.delete("--force")


def test_one_pid_is_enough_for_the_workload(runtime, bundle):
    assert runtime.run(bundle.limit(pids={"limit": 1}).command("true")).status == 0


def test_a_busy_workload_is_throttled(runtime, greedy, host_policy):
    host_policy({"ceilings": {"cpus": 0.2}})
    container = started(runtime, greedy, "echo ready; while :; do :; done")
    wait_for(lambda: re.search(r"nr_throttled [1-9]", setting(container.pid, "cpu.stat")), "the quota to bite")


def test_the_memory_limit_ends_everything_with_124(runtime, runc, greedy, host_policy):
    policy = host_policy({"ceilings": {"memory": "32MiB"}})
    result = runtime.run(greedy.shell(f"exec {probes.MEMORY_HOG}"))
    assert result.status == 124
    assert re.fullmatch(rf"cordon: .*memory limit of 32 MiB.*{policy}.*\n", result.stderr)
    assert runc.run(greedy).status == 0


@pytest.mark.parametrize("victim", ["child", "exec"])
def test_one_oom_kill_ends_the_whole_workload(runtime, runc, bundle, victim):
    bundle.limit(memory={"limit": 32 * MIB, "swap": 32 * MIB})

    def lose_one_process(which):
        child = probes.MEMORY_HOG if victim == "child" else "true"
        container = started(which, bundle, f"echo ready; {child}; exec sleep 600")
        if victim == "exec":
            container.exec(f"exec {probes.MEMORY_HOG}")
        return container

    container = lose_one_process(runtime)
    assert container.wait() == 124
    assert re.findall("cordon: .*", container.stderr) == ["cordon: the memory limit of 32 MiB was exceeded"]
    container.delete()
    control = lose_one_process(runc)
    counter = "memory.events" if cgroups.is_v2() else "memory.oom_control"
    wait_for(lambda: "oom_kill 1" in setting(control.pid, counter), "an OOM kill")
    assert control.exec("true").status == 0


def test_a_kill_that_is_not_the_oom_killers_gives_137(runtime, bundle):
    result = runtime.run(bundle.limit(memory={"limit": 32 * MIB}).shell("kill -KILL $$"))
    assert (result.status, result.output) == (137, "")


@pytest.mark.cgroup_v1
def test_tcp_buffers_are_limited(runtime, runc, greedy):
    greedy.limit(memory={"limit": 16 * MIB}).command("probe", "fill-tcp", "60")
    assert int(runtime.run(greedy).output) < 32 < int(runc.run(greedy).output)


@pytest.mark.cgroup_v1
def test_the_oom_killer_cannot_be_switched_off(runtime, runc, bundle):
    bundle.limit(memory={"limit": 32 * MIB, "disableOOMKiller": True})
    assert runtime.run(bundle.shell(probes.MEMORY_HOG)).status == 124
    assert "oom_kill_disable 1" in setting(runc.create(bundle).pid, "memory.oom_control")


@pytest.mark.cgroup_v2
def test_unified_keys_cannot_lift_a_limit(runtime, runc, bundle):
    lifted = dict.fromkeys(["memory.max", "memory.swap.max", "pids.max", "cpu.max"], "max")
    ask(bundle, 32 * MIB, 20, 50_000).limit(unified={**lifted, "memory.oom.group": "1"})
    container = runtime.create(bundle)
    assert None not in vars(limits_of(container.pid)).values()
    assert setting(container.pid, "memory.oom.group") == "0"
    container.delete("--force")
    assert limits_of(runc.create(bundle).pid) == UNLIMITED


def test_there_is_no_immunity_from_the_oom_killer(runtime, runc, greedy):
    script = "echo -1000 >/proc/self/oom_score_adj; cat /proc/self/oom_score_adj"
    greedy.process["oomScoreAdj"] = -1000
    assert int(everywhere(runtime, greedy, f"exec 2>/dev/null; {script}")) >= 0
    if "CAP_SYS_RESOURCE" in CAPABILITIES:
        assert once(runc, greedy, script) == "-1000\n"
    greedy.process["oomScoreAdj"] = 900
    assert everywhere(runtime, greedy, "cat /proc/self/oom_score_adj") == "900\n"


def test_the_workload_cannot_raise_its_priority(runtime, runc, greedy):
    script = "probe call nice real-time-io; probe real-time 1"
    control = answers(once(runc, greedy, script))  # a cgroup may deny real time to runc too
    assert (control["nice"], control["real-time-io"]) == ("ok", "ok")
    greedy.process["rlimits"] = [{"type": f"RLIMIT_{name}", "soft": 40, "hard": 40} for name in ("RTPRIO", "NICE")]
    assert answers(everywhere(runtime, greedy, f"{script}; echo rlimits $(ulimit -Hr) $(ulimit -He)")) == {
        "nice": "EACCES", "real-time-io": "EPERM", "real-time": "EPERM", "rlimits": "0 0"}


@pytest.mark.parametrize("scheduler", [{"policy": "SCHED_FIFO", "priority": 50}, {"policy": "SCHED_OTHER", "nice": -5}],
                         ids=["real time", "nice"])
def test_the_config_cannot_raise_the_priority(runtime, greedy, scheduler):
    greedy.process.update(scheduler=scheduler, ioPriority={"class": "IOPRIO_CLASS_RT", "priority": 0})
    nice, policy, io = everywhere(runtime, greedy, PRIORITY).split(" ", 2)
    assert int(nice) >= 0 and (policy, io) == ("0", "best-effort: prio 4\n")


def test_the_priority_of_the_runtime_is_not_inherited(runtime, runc, bundle):
    def priority_under(which):
        argv = which.argv("run", "--bundle", bundle.shell(PRIORITY).save(), which.new_id())
        return run("ionice", "-c1", "nice", "-n-39", *argv).stdout

    assert priority_under(runtime) == "0 0 best-effort: prio 4\n"
    assert priority_under(runc).startswith("-20 0 realtime")
