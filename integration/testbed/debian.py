"""Debian guests with systemd, cgroup v2 and AppArmor, and the distribution's own engines."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from . import artefacts, guest
from .daemons import import_image
from .engine import Engine
from .guest import Guest
from .process import write

SUITES = {"debian12": "bookworm", "debian13": "trixie"}
USER = "user"
ADDRESS = "192.0.2.1"

# The kubelet and pasta need an address and a route. A dummy link drops whatever is sent on it.
ADD_LINK = (f"ip link add nowhere up type dummy && ip address add {ADDRESS}/24 dev nowhere "
            "&& ip route add default via 192.0.2.254")
ADD_USER = f"useradd --create-home --uid 1000 {USER} && loginctl enable-linger {USER} && systemctl start user@1000"

AGENT_UNIT = """[Service]
ExecStart=/opt/testbed/agent
IgnoreSIGPIPE=no
TasksMax=infinity
"""

REGISTRATIONS = {
    "etc/docker/daemon.json": json.dumps({"runtimes": {"cordon": {"path": str(guest.RUNTIME)}}}),
    "etc/containers/containers.conf": f'[engine.runtimes]\ncordon = ["{guest.RUNTIME}"]\n',
}


@contextmanager
def boot(release: str, folder: Path, files: Mapping[str, str] = REGISTRATIONS, with_programs: bool = True,
         exports: Mapping[Path, Path] | None = None) -> Iterator[Guest]:
    """`files` are written before boot. With none, and no programs, it is a fresh machine for testing an install."""
    overlay = folder / "overlay"
    for name, text in {"etc/hostname": "guest\n", "etc/hosts": "127.0.0.1 localhost guest\n", "etc/resolv.conf": "",
                       "etc/systemd/system/agent.service": AGENT_UNIT, **files}.items():
        write(overlay / name, text)
    if with_programs:
        guest.add_programs(overlay)
    exports = {Path("/usr/lib/modules"): artefacts.kernel() / "lib/modules", **(exports or {})}
    arguments = "systemd.unit=multi-user.target systemd.wants=agent.service systemd.mask=getty.target"
    with guest.boot(folder, overlay, exports, artefacts.guest_disk(SUITES[release]), arguments) as machine:
        machine.run("systemctl is-system-running --wait", check=False)  # fails when any unit did
        machine.run(f"{ADD_LINK} && {ADD_USER}")
        yield machine


def engines(machine: Guest, archive: Path) -> dict[str, Engine]:
    """Docker, Podman, and Podman as USER, each with the busybox image."""
    found = [Engine("docker", ["docker"], machine.execute), Engine("podman", ["podman"], machine.execute),
             Engine("rootless", ["podman"], partial(machine.execute, user=USER))]
    for engine in found:
        import_image(engine, machine.put(archive))
    return {engine.name: engine for engine in found}
