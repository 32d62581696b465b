"""What exists of containers. The test run has its own namespaces, so whatever is found here is its own."""

import os
from pathlib import Path

from . import cgroups
from .bundle import Bundle
from .runtime import Runtime

PF_EXITING = 4


def processes() -> list[str]:
    """Those in a container, and Cordon's own, as "PID (NAME)". One that the kernel is taking apart has ended."""
    found = []
    own_namespace = os.readlink("/proc/self/ns/pid")
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            label, _, fields = Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")
            is_ours = "(cordon" in label or os.readlink(f"/proc/{pid}/ns/pid") != own_namespace
        except OSError:  # it has just ended
            continue
        if is_ours and not int(fields.split()[6]) & PF_EXITING:
            found.append(f"{label})")
    return found


def guardians() -> list[int]:
    return [int(each.split()[0]) for each in processes() if each.endswith("(cordon-guardian)")]


def traces(runtime: Runtime, *bundles: Bundle) -> dict[str, list[str]]:
    """The "cgroup", "mount" and "state" of containers of these bundles, with only the kinds that exist."""
    mounts = Path("/proc/self/mountinfo").read_text().splitlines()
    found = {"cgroup": [str(folder) for each in bundles for folder in cgroups.existing(each.linux["cgroupsPath"])],
             "mount": [line for line in mounts if any(str(each.path) in line for each in bundles)],
             "state": [str(folder) for folder in runtime.root.glob("*")]}
    return {kind: some for kind, some in found.items() if some}


def find(runtime: Runtime, *bundles: Bundle) -> dict[str, list[str]]:
    """Like `traces`, and "process" as well. It is empty when nothing is left."""
    alive = processes()
    return {**({"process": alive} if alive else {}), **traces(runtime, *bundles)}
