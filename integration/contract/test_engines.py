"""The contract under Docker and Podman, with each flag that asks for less confinement."""

import json
import os
from pathlib import Path

import pytest

from contract.support import CAPABILITIES, CEILINGS, IDLE, answers, limits_of, overrides
from testbed import cgroups, probes, programs
from testbed.process import run, unique

REPORT = """
same() { [ "$(readlink /proc/self/ns/$1)" = "$2" ] && echo "$1 shared" || echo "$1 own"; }
same net '%(net)s'; same pid '%(pid)s'; same ipc '%(ipc)s'
echo links $(ls /sys/class/net)
echo sys_admin $(( 0x$(awk '/CapBnd/ { print $2 }' /proc/self/status) >> 21 & 1 ))
echo capabilities $(awk '/^Cap/ { print $2 }' /proc/self/status | sort -u)
echo devices $(ls /dev | wc -l) $(ls /dev | grep stand-in)
echo oom_killer $(grep -s -c 'oom_kill_disable 1' /sys/fs/cgroup/memory/memory.oom_control | grep 1)
echo oom_immunity $(grep -c -e - /proc/self/oom_score_adj)
echo rtprio $(ulimit -Hr)
/probe call keyctl
/probe open-write /proc/sys/kernel/core_pattern /etc/passwd
"""

CONFINED = {"net": "own", "pid": "own", "ipc": "own", "links": "lo", "sys_admin": "0", "capabilities": "0" * 16,
            "devices": "14", "oom_killer": "", "oom_immunity": "0", "rtprio": "0", "keyctl": "EPERM",
            "/proc/sys/kernel/core_pattern": "EROFS", "/etc/passwd": "EROFS"}

# Each flag, and the line of the report that it changes under runc.
FLAGS = {
    "--privileged": "sys_admin 1",
    "--cap-add=ALL": "sys_admin 1",
    "--network=host": "net shared",
    "--pid=host": "pid shared",
    "--ipc=host": "ipc shared",
    "--device=/dev/zero:/dev/stand-in": "stand-in",
    "--security-opt=seccomp=unconfined": "keyctl EOPNOTSUPP",
    "--security-opt=systempaths=unconfined": "core_pattern ok",
    "--oom-kill-disable": "oom_killer 1",
    "--oom-score-adj=-1000": "oom_immunity 1",
    "--ulimit=rtprio=99": "rtprio 99",
}

# A memory limit, or Docker's client warns about --oom-kill-disable.
OPTIONS = [f"--volume={programs.PROBE}:/probe:ro", "--memory=256m", "--memory-swap=256m"]


def report():
    return REPORT % {kind: os.readlink(f"/proc/self/ns/{kind}") for kind in ("net", "pid", "ipc")}


def spelled_for(engine, flag):
    return flag if engine.is_docker else flag.replace("systempaths=unconfined", "unmask=ALL")


def needs_sys_resource(engine, flag):
    """Docker asks for every capability there is, and Podman for those that it has."""
    every_capability = flag in ("--privileged", "--cap-add=ALL") and engine.is_docker
    return every_capability or flag in ("--oom-score-adj=-1000", "--ulimit=rtprio=99")


def usable_flags():
    return [flag for flag in FLAGS if flag != "--oom-kill-disable" or not cgroups.is_v2()]


def runtime_state(engine, name):
    identity = engine.inspect(name)["Id"]
    root = next(Path("/run/docker").glob(f"runtime-*/moby/{identity}")).parent if engine.is_docker else "/run/cordon"
    return json.loads(run(programs.RUNTIME, "--root", root, "state", identity).stdout)


@pytest.mark.parametrize("flag", usable_flags())
@pytest.mark.parametrize("engine", ["docker", "podman4"], indirect=True)
def test_a_flag_lifts_no_clause(engine, flag):
    # Plumbing a network takes most of a run's time.
    options = [*OPTIONS, spelled_for(engine, flag), *([] if "network" in flag else ["--network=none"])]
    result = engine.shell(report(), *options)
    assert (result.status, answers(result.stdout), result.stderr) == (0, CONFINED, "")
    control = engine.control.shell(report(), *options)
    if needs_sys_resource(engine, flag) and "CAP_SYS_RESOURCE" not in CAPABILITIES:
        assert control.status != 0  # runc tried, and the kernel refused
    else:
        assert FLAGS[flag] in control.stdout, control.output


def test_all_flags_at_once_are_overridden_and_recorded(engine):
    name = engine.start(f"{report()}{IDLE}", *OPTIONS, *(spelled_for(engine, flag) for flag in usable_flags()))
    engine.wait_for_output(name, "ready")
    assert answers(engine.logs(name)) == {**CONFINED, "ready": ""}
    assert answers(engine.exec(name, report(), "--privileged").output) == CONFINED
    state = runtime_state(engine, name)
    fields = {"process.capabilities", "linux.namespaces.network", "linux.namespaces.pid", "linux.namespaces.ipc",
              "linux.devices", "linux.seccomp", "linux.maskedPaths", "process.oomScoreAdj",
              "process.rlimits.RLIMIT_RTPRIO", "root.readonly"}
    assert fields <= overrides(state).keys()
    if engine.is_docker:  # Podman passes --log only to runtimes that it knows by name
        log = (Path(state["bundle"]) / "log.json").read_text()
        assert [field for field in fields if field not in log] == []


def test_a_network_that_is_connected_later_is_not_seen(engine):
    network = unique("net")
    engine.call("network", "create", network)

    def links(which):
        name = which.start(IDLE)
        engine.call("network", "connect", network, name)
        return engine.exec(name, "ls /sys/class/net").checked().stdout.split()

    assert links(engine) == ["lo"]
    assert links(engine.control) == ["eth0", "eth1", "lo"]
    engine.clean_up()
    engine.call("network", "rm", network)


def test_a_container_with_no_flags_gets_the_ceilings(engine):
    name = engine.start(IDLE, "--network=none", "--pids-limit=-1")
    assert limits_of(engine.inspect(name)["State"]["Pid"]) == CEILINGS


def test_the_engine_sees_123(engine):
    result = engine.shell("exec sleep 600", "--network=none", "--env=CORDON_DEADLINE=100ms")
    assert (result.status, result.stderr) == (123, "cordon: the deadline of 100ms has passed\n")


def test_the_engine_sees_124_when_a_child_is_killed(engine):
    result = engine.shell(f"{probes.MEMORY_HOG}; exec sleep 600", "--network=none", "--memory=32m")
    assert result.status == 124 and "cordon: the memory limit of 32 MiB was exceeded\n" in result.stderr
