"""Docker, Podman and rootless Podman with the systemd cgroup driver, on cgroup v2 with AppArmor."""

import pytest

from testbed import probes
from testbed.debian import USER
from testbed.process import unique, wait_for

rootful = pytest.mark.parametrize("guest_engine", ["docker", "podman"], indirect=True)
rootless = pytest.mark.parametrize("guest_engine", ["rootless"], indirect=True)


def read_cgroup(guest, pid, files):
    return guest.run(f"cd /sys/fs/cgroup$(cut -d: -f3- /proc/{pid}/cgroup) && cat {files}").stdout.splitlines()


def limits_of(guest, pid):
    return read_cgroup(guest, pid, "memory.max memory.swap.max cpu.max pids.max")


def reload_systemd(guest):
    """systemd 257 rewrites a unit's limits only when a neighbour next starts, so start one in each engine's slice."""
    start = "systemd-run --wait --property=MemoryMax=1G --property=CPUQuota=100%"
    guest.run(f"systemctl daemon-reload && {start} --slice=system true && {start} --slice=machine true")
    guest.run(f"systemctl --user daemon-reload && {start} --user --slice=user true", user=USER)


def test_the_container_is_confined(guest_engine):
    assert guest_engine.control.shell(probes.CONFINEMENT).checked().stdout != probes.CONFINED
    result = guest_engine.shell(f"{probes.CONFINEMENT}; exit 7")
    assert (result.status, result.stdout) == (7, probes.CONFINED), result.stderr


def test_exec_is_confined_and_in_the_containers_cgroup(guest_engine):
    name = guest_engine.start("exec sleep 600", "--memory=64m")
    result = guest_engine.exec(name, f"cat /sys/fs/cgroup/memory.max; {probes.CONFINEMENT}; exit 9")
    assert (result.status, result.stdout) == (9, f"{64 << 20}\n{probes.CONFINED}"), result.stderr


def test_the_deadline_gives_123(guest_engine):
    assert guest_engine.shell("sleep 30", "--env=CORDON_DEADLINE=2s").status == 123


def test_passing_the_memory_limit_gives_124(guest_engine):
    assert guest_engine.shell(probes.MEMORY_HOG, "--memory=32m").status == 124


def test_a_reload_resets_limits_that_systemd_does_not_know(systemd_guest):
    """The control for the next test."""
    unit = unique("control")
    limit = f"/sys/fs/cgroup/system.slice/{unit}.service/pids.max"
    systemd_guest.run(f"systemd-run --unit={unit} sleep 600 && echo 20 >{limit}")
    reload_systemd(systemd_guest)
    assert systemd_guest.run(f"cat {limit}").stdout != "20\n"
    systemd_guest.run(f"systemctl stop {unit}")


def test_limits_survive_a_reload(systemd_guest, guest_engine):
    name = guest_engine.start("exec sleep 600", "--memory=64m", "--memory-swap=64m", "--cpus=0.5", "--pids-limit=20")
    pid = guest_engine.inspect(name)["State"]["Pid"]
    before = limits_of(systemd_guest, pid)
    assert before[:3] == [str(64 << 20), "0", "50000 100000"]
    assert before[3] == "20"
    reload_systemd(systemd_guest)
    assert limits_of(systemd_guest, pid) == before


def test_update_pause_and_stats_work_in_the_scope(systemd_guest, guest_engine):
    name = guest_engine.start("exec sleep 600", "--memory=64m")
    pid = guest_engine.inspect(name)["State"]["Pid"]
    guest_engine.call("update", "--memory=32m", "--memory-swap=32m", name)
    reload_systemd(systemd_guest)
    assert limits_of(systemd_guest, pid)[0] == str(32 << 20)
    guest_engine.call("pause", name)
    assert "frozen 1" in read_cgroup(systemd_guest, pid, "cgroup.events")
    guest_engine.call("unpause", name)
    assert int(guest_engine.call("stats", "--no-stream", "--format={{.PIDs}}", name).stdout) in (1, 2)


def test_stop_reaches_the_workload_and_no_scope_is_left(systemd_guest, guest_engine):
    def traces():
        return systemd_guest.run(f"""find /sys/fs/cgroup -name '*{container_id}*'
            for bus in --system --user; do systemctl $bus list-units --all --plain '*{container_id}*'; done
            """, user=USER, check=False).stdout

    name = guest_engine.start(probes.STOPPABLE)
    guest_engine.wait_for_output(name, "ready")
    container_id = guest_engine.inspect(name)["Id"]
    scope = f"{'docker' if guest_engine.is_docker else 'libpod'}-{container_id}.scope"
    assert f"{scope} loaded active" in " ".join(traces().split())
    guest_engine.call("stop", "-t", 60, name)
    assert guest_engine.wait(name) == 7
    guest_engine.call("rm", name)
    wait_for(lambda: container_id not in traces(), f"the units and cgroups of {container_id} to go")


@rootful
def test_apparmor_confines_the_workload_and_exec_yet_signals_arrive(guest_engine):
    show_profile = "cat /proc/self/attr/current"
    name = guest_engine.start(f"{show_profile}; trap 'echo got USR1' USR1; {probes.STOPPABLE}")
    guest_engine.wait_for_output(name, "ready")
    enforced = f"{guest_engine.inspect(name)['AppArmorProfile']} (enforce)\n"
    assert guest_engine.logs(name).startswith(enforced)
    assert guest_engine.exec(name, show_profile).stdout == enforced
    guest_engine.call("kill", "--signal=USR1", name)
    guest_engine.wait_for_output(name, "got USR1")


@rootful
def test_a_requested_device_cannot_be_read(guest_engine):
    probe = ("echo started; head -c 1 /dev/vda >/dev/null", "--device=/dev/vda:/dev/vda:r")
    assert guest_engine.control.shell(*probe).status == 0
    result = guest_engine.shell(*probe)
    assert (result.status, result.stdout) == (1, "started\n")


@rootless
@pytest.mark.parametrize("options, uid", [([], 0), (["--userns=keep-id"], 1000)], ids=["as-root", "keep-id"])
def test_rootless_work_belongs_to_the_user(systemd_guest, guest_engine, options, uid):
    work = systemd_guest.run("mktemp -d -p $HOME", user=USER).stdout.strip()
    result = guest_engine.shell(f"id -u; touch /work/made; {probes.CONFINEMENT}", "-v", f"{work}:/work", *options)
    assert systemd_guest.run(f"stat -c %U {work}/made", check=False).stdout == f"{USER}\n", result.output
    assert result.stdout == f"{uid}\n{probes.CONFINED}"


@rootless
def test_exec_and_the_deadline_work_under_keep_id(guest_engine):
    name = guest_engine.start("exec sleep 600", "--userns=keep-id")
    assert guest_engine.exec(name, f"id -u; {probes.CONFINEMENT}").stdout == f"1000\n{probes.CONFINED}"
    assert guest_engine.shell("sleep 30", "--userns=keep-id", "--annotation=dev.cordon.deadline=2s").status == 123
