"""What the tests of several clauses share."""

import json
import os
import shlex
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from testbed import cgroups
from testbed.bundle import SEARCH_PATH, Bundle, Json
from testbed.process import SLOWDOWN, wait_for, write
from testbed.runtime import Container, Runtime

MIB, GIB = 1 << 20, 1 << 30
HOST_CPUS = len(os.sched_getaffinity(0))

# In the kernel's order, up to the last that Linux 5.12 has.
CAPABILITY_NAMES = [f"CAP_{name}" for name in """CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID
    SETPCAP LINUX_IMMUTABLE NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE SYS_RAWIO
    SYS_CHROOT SYS_PTRACE SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG MKNOD LEASE
    AUDIT_WRITE AUDIT_CONTROL SETFCAP MAC_OVERRIDE MAC_ADMIN SYSLOG WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON BPF
    CHECKPOINT_RESTORE""".split()]

IDLE = "echo ready; exec sleep 600"

# Prints the nice value, the scheduling policy and the I/O priority.
PRIORITY = "echo $(cut -d' ' -f19,41 /proc/$$/stat) $(ionice -p $$)"


def status_of(pid: int | str, field: str) -> str:
    """The first word of a line of /proc/PID/status."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(line.split()[1] for line in lines if line.startswith(f"{field}:"))


# runc cannot grant a capability that the test run itself lacks.
CAPABILITIES = [name for bit, name in enumerate(CAPABILITY_NAMES) if int(status_of("self", "CapBnd"), 16) >> bit & 1]
ALL_FIVE_SETS = dict.fromkeys(("bounding", "effective", "permitted", "inheritable", "ambient"), CAPABILITIES)


def ask_for_everything(bundle: Bundle) -> Bundle:
    """More than --privileged does, with the host's namespaces and no limit."""
    bundle.without_namespace("network", "pid", "ipc", "uts")
    bundle.process.update(capabilities=ALL_FIVE_SETS, noNewPrivileges=False)
    bundle.linux.update(maskedPaths=[], readonlyPaths=[])
    for mount in bundle.config["mounts"]:
        mount["options"] = [option for option in mount["options"] if option not in ("ro", "nosuid", "nodev")]
    bundle.linux["resources"] = {"devices": [{"allow": True, "access": "rwm"}], "pids": {"limit": -1},
                                 "memory": {"limit": -1, "swap": -1}, "cpu": {"quota": -1}}
    return bundle


def started(runtime: Runtime, bundle: Bundle, script: str = IDLE) -> Container:
    """A running container whose script has printed "ready"."""
    container = runtime.start(bundle.shell(script))
    wait_for(lambda: "ready" in container.stdout, f"{script!r} to be ready", interval=0.005)
    return container


def once(runtime: Runtime, bundle: Bundle, script: str) -> str:
    """What a script prints as the first process."""
    return runtime.run(bundle.shell(script)).output


def privileged_exec(container: Container, bundle: Bundle, script: str) -> str:
    process = {**bundle.process, "args": ["sh", "-c", script], "capabilities": ALL_FIVE_SETS, "noNewPrivileges": False}
    file = write(bundle.path / "process.json", json.dumps(process))
    return container.runtime.call("exec", "--process", file, container.id, check=False).output


def everywhere(runtime: Runtime, bundle: Bundle, script: str) -> str:
    """What a script prints, which must be the same in the first process, a descendant and each kind of `exec`."""
    script = f"exec 2>&1; {script}"
    first = once(runtime, bundle, script)
    container = started(runtime, bundle, f"(setsid sh -c {shlex.quote(script)}; true); {IDLE}")
    others = {"descendant": container.stdout.removesuffix("ready\n"), "exec": container.exec(script).output,
              "privileged exec": privileged_exec(container, bundle, script)}
    container.delete("--force")
    assert others == dict.fromkeys(others, first), f"the first process printed {first!r}, the others {others}"
    return first


def answers(output: str) -> dict[str, str]:
    """The probe's lines as a dictionary."""
    return {name: answer for name, _, answer in (line.partition(" ") for line in output.splitlines())}


def overrides(state: Json) -> dict[str, Json]:
    """The overrides in the output of `state`, by field."""
    return {entry["field"]: entry for entry in cast(list[Json], state["overrides"])}


def add_hook(bundle: Bundle, kind: str, script: str) -> Bundle:
    """The script finds the pid of the container's state in $pid."""
    read_pid = r"""pid=$(sed -n 's/.*"pid": *\([0-9]*\).*/\1/p'); """
    hook = {"path": "/bin/sh", "args": ["sh", "-c", read_pid + script], "env": [f"PATH={SEARCH_PATH}"]}
    bundle.config.setdefault("hooks", {}).setdefault(kind, []).append(hook)
    return bundle


def seconds(count: float) -> str:
    """A deadline that leaves as much time for work in an emulated guest."""
    return f"{round(count * SLOWDOWN * 1000)}ms"


@dataclass(frozen=True)
class Limits:
    """What the kernel holds for a cgroup. None is no limit."""

    memory: int | None
    swap: int | None
    pids: int | None
    cpus: float | None


CEILINGS = Limits(memory=4 * GIB, swap=0, pids=4096, cpus=min(4, HOST_CPUS))


def setting(pid: int, file: str) -> str:
    """A file of a process's cgroup, such as pids.max."""
    return (cgroups.of_process(pid, file.partition(".")[0]) / file).read_text().strip()


def limits_of(pid: int) -> Limits:
    def number(text: str) -> int | None:
        return None if text in ("max", "-1") or int(text) > 1 << 60 else int(text)

    if cgroups.is_v2():
        memory, swap = (number(setting(pid, file)) for file in ("memory.max", "memory.swap.max"))
        quota, period = setting(pid, "cpu.max").split()
    else:
        memory, both = (number(setting(pid, f"memory.{kind}limit_in_bytes")) for kind in ("", "memsw."))
        swap = both - memory if both and memory else None
        quota, period = (setting(pid, f"cpu.cfs_{part}_us") for part in ("quota", "period"))
    return Limits(memory, swap, number(setting(pid, "pids.max")), int(quota) / int(period) if number(quota) else None)


def members(pid: int) -> list[int]:
    """The processes that share a process's cgroup."""
    return [int(word) for word in (cgroups.of_process(pid, "pids") / "cgroup.procs").read_text().split()]


def contained_processes() -> list[int]:
    """The processes in any pid namespace below the test run's."""
    def is_contained(folder: Path) -> bool:
        try:
            return os.readlink(folder / "ns/pid") != os.readlink("/proc/self/ns/pid")
        except OSError:  # it has just ended
            return False

    return [int(folder.name) for folder in Path("/proc").glob("[0-9]*") if is_contained(folder)]


@contextmanager
def listener(family: socket.AddressFamily, address: str | tuple[str, int]) -> Iterator[socket.socket]:
    """A stand-in for a service of the host's."""
    with socket.socket(family) as server:
        server.bind(address)
        server.listen(16)
        yield server
