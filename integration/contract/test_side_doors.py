"""`update`, STOP, `pause`, hooks and annotations lift no clause. Each clause's own tests cover `exec`."""

import json
import os
import time

import pytest

from contract.support import (CAPABILITY_NAMES, CEILINGS, GIB, MIB, Limits, add_hook, contained_processes, limits_of,
                              members, overrides, seconds, started, status_of)
from testbed import cgroups, probes, programs
from testbed.process import SLOWDOWN, run, wait_for

SYS_ADMIN = 1 << CAPABILITY_NAMES.index("CAP_SYS_ADMIN")
BUSY = "echo ready; while :; do echo >>/work/progress; done"


def update(container, memory, pids, quota):
    resources = {"memory": {"limit": memory, "swap": memory}, "pids": {"limit": pids},
                 "cpu": {"quota": quota, "period": 100_000}}
    container.runtime.call("update", "--resources", "-", container.id, stdin=json.dumps(resources))
    return limits_of(container.pid)


@pytest.mark.parametrize("request_, control", [((8 * GIB, 10_000, 6_400_000), Limits(8 * GIB, 0, 10_000, 64)),
                                               ((-1, -1, -1), Limits(None, None, None, None))], ids=["larger", "-1"])
def test_an_update_is_cut_to_the_ceilings(runtime, runc, bundle, request_, control):
    container = started(runtime, bundle)
    assert update(container, 32 * MIB, 20, 50_000) == Limits(32 * MIB, 0, 20, 0.5)
    assert update(container, *request_) == CEILINGS
    assert any(entry["clause"] == "limits" for entry in overrides(container.state()).values())
    container.delete("--force")
    assert update(started(runc, bundle), *request_) == control


def test_the_memory_limit_still_gives_124_after_an_update(runtime, bundle):
    container = started(runtime, bundle)
    container.exec(probes.MEMORY_HOG.replace("256M", "48M")).checked()
    update(container, 32 * MIB, 20, 100_000)
    container.exec(probes.MEMORY_HOG)
    assert container.wait() == 124
    assert "memory limit of 32 MiB" in container.stderr


@pytest.mark.parametrize("options", [[], ["--all"]], ids=["first", "all"])
def test_stop_goes_to_the_workload_and_not_the_guardian(runtime, bundle, options):
    container = started(runtime, bundle.deadline(seconds(1)))
    (workload,) = set(members(container.pid)) - {container.pid}
    container.kill("STOP", *options)
    wait_for(lambda: status_of(workload, "State") == "T", "the workload to stop", interval=0.005)
    assert container.wait(timeout=10) == 123


def test_a_container_paused_past_its_deadline_does_no_more_work(runtime, bundle, workdir):
    container = started(runtime, bundle.bind(workdir, "/work").deadline(seconds(1.5)), BUSY)

    def progress():
        return (workdir / "progress").stat().st_size if (workdir / "progress").exists() else 0

    runtime.call("pause", container.id)
    before = progress()
    runtime.call("resume", container.id)
    wait_for(lambda: progress() > before, "a container that is resumed in time to go on", interval=0.005)
    runtime.call("pause", container.id)
    before = progress()
    time.sleep(1.5 * SLOWDOWN)
    runtime.call("resume", container.id)
    assert container.wait() == 123
    assert progress() == before


def remount(bundle):
    bundle.bind(bundle.path / "hostname", "/kept", "ro")
    return "createContainer", f"mount -o remount,bind,rw {bundle.rootfs}/kept", "probe open-write /kept | grep -q ok"


def add_a_mount(bundle):
    return "createContainer", f"mount -t tmpfs tmpfs {bundle.rootfs}/home", "touch /home/new"


def remove_a_mount(bundle):
    return "createContainer", f"umount --lazy {bundle.rootfs}/etc/hostname", "! [ -s /etc/hostname ]"


def add_an_interface(bundle):
    return "createContainer", "ip link add hooked up type veth peer name its-peer", "ip link show hooked"


def pids_folder(bundle):
    return f"{cgroups.ROOT}{'' if cgroups.is_v2() else '/pids'}{bundle.linux['cgroupsPath']}"


def change_a_limit(bundle):
    bundle.limit(pids={"limit": 20}).linux["namespaces"].append({"type": "cgroup"})
    seen = f"{cgroups.ROOT}{'' if cgroups.is_v2() else '/pids'}/pids.max"
    return "createRuntime", f"echo 9999 >{pids_folder(bundle)}/pids.max", f"grep 9999 {seen}"


def leave_the_cgroup(bundle):
    elsewhere = cgroups.of_process(os.getpid(), "pids")
    script = f"for p in $(cat {pids_folder(bundle)}/cgroup.procs); do echo $p >{elsewhere}/cgroup.procs; done"
    return "createRuntime", script, "grep -E '(pids|^0:):/(init)?$' /proc/self/cgroup | grep -v '^0::/$'"


@pytest.mark.parametrize("loosen", [remount, add_a_mount, remove_a_mount, add_an_interface, change_a_limit,
                                    leave_the_cgroup])
def test_nothing_runs_after_a_hook_that_loosens(runtime, runc, bundle, loosen):
    kind, hook, shows_the_effect = loosen(bundle)
    add_hook(bundle, kind, hook).shell(f"echo ran; {shows_the_effect}")
    result = runtime.run(bundle)
    assert (result.status, result.stdout) == (125, "")
    assert "error running hooks" not in result.stderr  # the hook itself succeeded
    runc.run(bundle).checked()


@pytest.mark.parametrize("kind, prefix", [("createContainer", ""), ("createRuntime", "nsenter -t $pid -p -m ")])
def test_a_process_that_a_hook_leaves_is_ended(runtime, runc, bundle, kind, prefix):
    # runc waits for every descriptor that the hook inherits.
    closed = " ".join(f"{number}>&-" for number in range(1, 10))
    add_hook(bundle, kind, f"{prefix}sh -c 'sleep 600 {closed} &'")

    def privileged_sleepers(which):
        container = started(which, bundle)
        found = [pid for pid in contained_processes() if int(status_of(pid, "CapEff"), 16) & SYS_ADMIN]
        container.delete("--force")
        return len(found)

    assert privileged_sleepers(runtime) == 0
    assert privileged_sleepers(runc) == 1


def test_a_start_container_hook_is_confined(runtime, runc, greedy, workdir):
    add_hook(greedy.bind(workdir, "/work"), "startContainer", f"({probes.CONFINEMENT}) >/work/report")
    runtime.run(greedy).checked()
    assert (workdir / "report").read_text() == probes.CONFINED
    runc.run(greedy).checked()
    assert (workdir / "report").read_text() != probes.CONFINED


def test_another_runtimes_annotations_change_nothing(runtime, bundle):
    def plan():
        return run(programs.CORDON, "plan", "--json", "--bundle", bundle.save()).stdout

    before = plan()
    bundle.config["annotations"].update({"run.oci.keep_original_groups": "1", "org.systemd.property.TasksMax": "9"})
    assert plan() == before
    argv = runtime.argv("run", "-b", bundle.shell("grep Groups: /proc/self/status").save(), runtime.new_id())
    assert run("setpriv", "--groups=77", *argv).stdout.split() == ["Groups:"]
    bundle.command("true").deadline("1s")
    assert plan() != before
