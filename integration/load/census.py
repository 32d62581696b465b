"""What has appeared on the test run's host, whichever container made it."""

import os
from contextlib import suppress
from pathlib import Path

from testbed import cgroups, leftovers
from testbed.process import wait_for

NAMESPACES = ("cgroup", "ipc", "mnt", "net", "pid", "time", "user", "uts")


def namespaces():
    """Those that a process is in or holds open. One that a mount holds shows as that mount."""
    found = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has just ended
            for link in [*(process / "ns").iterdir(), *(process / "fd").iterdir()]:
                with suppress(OSError):
                    found.add(os.readlink(link))
    return {name for name in found if name.partition(":[")[0] in NAMESPACES}


class Census:
    def __init__(self, *state_roots):
        self.state_roots = state_roots
        self.before = self.take()

    def take(self):
        return {"process": set(leftovers.processes()),
                "cgroup": {folder for folder, _, _ in os.walk(cgroups.ROOT)},
                "mount": set(Path("/proc/self/mountinfo").read_text().splitlines()),
                "namespace": namespaces(),
                "state": {str(path) for root in self.state_roots for path in root.glob("*")}}

    def added(self):
        found = {kind: some - self.before[kind] for kind, some in self.take().items()}
        return {kind: some for kind, some in found.items() if some}

    def expect_nothing(self):
        with suppress(AssertionError):  # an ended guardian keeps its pid namespace until it is reaped
            wait_for(lambda: set(self.added()) != {"namespace"}, "the last to be reaped", timeout=5, interval=0.005)
        assert self.added() == {}
