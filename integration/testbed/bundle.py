"""OCI bundles: a busybox root and a config.json like the one Docker writes."""

import json
import platform
import shutil
from pathlib import Path
from typing import Any, cast

from . import programs
from .process import run, unique, write

Json = dict[str, Any]

HOSTNAME = "box"
SEARCH_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
DOCKER_CAPABILITIES = [f"CAP_{name}" for name in """AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD
    NET_BIND_SERVICE NET_RAW SETFCAP SETGID SETPCAP SETUID SYS_CHROOT""".split()]
ENGINE_FILES = {"hosts": f"127.0.0.1 localhost\n::1 localhost\n192.0.2.2 {HOSTNAME}\n", "hostname": f"{HOSTNAME}\n",
                "resolv.conf": "nameserver 127.0.0.1\n"}


def make_busybox_root(root: Path) -> Path:
    """A root with every busybox applet, and the users root, user (1000) and nobody."""
    for folder in ("bin", "dev", "etc", "home/user", "proc", "root", "run", "sys", "tmp", "var/tmp"):
        (root / folder).mkdir(parents=True)
    for folder in ("tmp", "var/tmp"):
        (root / folder).chmod(0o1777)
    shutil.chown(root / "home/user", 1000, 1000)
    busybox = shutil.copy(programs.system("busybox"), root / "bin")
    for applet in set(run(busybox, "--list").stdout.split()) - {"busybox"}:
        (root / "bin" / applet).symlink_to("busybox")
    write(root / "etc/passwd", "root:x:0:0::/root:/bin/sh\nuser:x:1000:1000::/home/user:/bin/sh\n"
                               "nobody:x:65534:65534::/nonexistent:/bin/false\n")
    write(root / "etc/group", "root:x:0:\nuser:x:1000:\nnogroup:x:65534:\n")
    return root


def engine_seccomp() -> Json:
    """The distribution's default-deny profile, resolved as an engine does it for Docker's capabilities."""
    profile = json.loads(Path("/usr/share/containers/seccomp.json").read_text())
    machine = platform.machine()
    facts = {{"x86_64": "amd64", "aarch64": "arm64"}[machine], *DOCKER_CAPABILITIES}

    def applies(rule: Json) -> bool:
        needs, bars = rule.get("includes", {}), rule.get("excludes", {})
        return (all(facts.intersection(needs[key]) for key in ("arches", "caps") if key in needs)
                and not facts.intersection(bars.get("arches", []) + bars.get("caps", [])))

    native = next(row for row in profile["archMap"] if row["architecture"] == f"SCMP_ARCH_{machine.upper()}")
    return {
        "defaultAction": profile["defaultAction"],
        "defaultErrnoRet": profile["defaultErrnoRet"],
        "architectures": [native["architecture"], *native["subArchitectures"]],
        "syscalls": [{key: rule[key] for key in ("names", "action", "args", "errnoRet") if rule.get(key)}
                     for rule in profile["syscalls"] if applies(rule)],
    }


def _mount(destination: str, kind: str, options: str) -> Json:
    return {"destination": destination, "type": kind, "source": kind, "options": options.split(",")}


def _default_config() -> Json:
    return {
        "ociVersion": "1.0.2",
        "root": {"path": "rootfs"},
        "hostname": HOSTNAME,
        "process": {
            "user": {"uid": 0, "gid": 0},
            "args": ["true"],
            "env": [f"PATH={SEARCH_PATH}", f"HOSTNAME={HOSTNAME}"],
            "cwd": "/",
            "capabilities": {kind: list(DOCKER_CAPABILITIES) for kind in ("bounding", "effective", "permitted")},
        },
        "mounts": [
            _mount("/proc", "proc", "nosuid,noexec,nodev"),
            _mount("/dev", "tmpfs", "nosuid,strictatime,mode=755,size=65536k"),
            _mount("/dev/pts", "devpts", "nosuid,noexec,newinstance,ptmxmode=0666,mode=0620,gid=5"),
            _mount("/sys", "sysfs", "nosuid,noexec,nodev,ro"),
            _mount("/sys/fs/cgroup", "cgroup", "nosuid,noexec,nodev,ro"),
            _mount("/dev/mqueue", "mqueue", "nosuid,noexec,nodev"),
            _mount("/dev/shm", "tmpfs", "nosuid,noexec,nodev,mode=1777,size=67108864"),
        ],
        "annotations": {},
        "linux": {
            "cgroupsPath": "/" + unique("bundle"),
            "resources": {"devices": [{"allow": False, "access": "rwm"}]},
            "namespaces": [{"type": kind} for kind in ("mount", "network", "uts", "pid", "ipc")],
            "sysctl": {"net.ipv4.ip_unprivileged_port_start": "0"},
            "maskedPaths": ["/proc/acpi", "/proc/kcore", "/proc/keys", "/proc/timer_list", "/sys/firmware"],
            "readonlyPaths": ["/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"],
        },
    }


class Bundle:
    """Edit `config` and the files under `rootfs` freely. The editing methods return the bundle, so they chain."""

    def __init__(self, path: Path, template: Path) -> None:
        self.path = path
        self.rootfs = path / "rootfs"
        self.config = _default_config()
        self.raw_config: bytes | None = None  # when set, written in place of `config`
        path.mkdir()
        run("cp", "-a", template, self.rootfs)
        for name, text in ENGINE_FILES.items():
            (self.rootfs / "etc" / name).touch()
            self.bind(write(path / name, text), f"/etc/{name}")

    @property
    def process(self) -> Json:
        return cast(Json, self.config["process"])

    @property
    def linux(self) -> Json:
        return cast(Json, self.config["linux"])

    def command(self, *args: str) -> "Bundle":
        self.process["args"] = list(args)
        return self

    def shell(self, script: str) -> "Bundle":
        return self.command("sh", "-c", script)

    def user(self, uid: int, gid: int | None = None) -> "Bundle":
        self.process["user"] = {"uid": uid, "gid": uid if gid is None else gid}
        return self

    def bind(self, source: Path | str, destination: str, *options: str) -> "Bundle":
        self.config["mounts"].append({"destination": destination, "type": "bind", "source": str(source),
                                      "options": ["rbind", *(options or ["rprivate"])]})
        return self

    def limit(self, **resources: Json) -> "Bundle":
        """For example limit(memory={"limit": 32 << 20}, pids={"limit": 20})."""
        self.linux["resources"].update(resources)
        return self

    def deadline(self, duration: str) -> "Bundle":
        self.config["annotations"]["dev.cordon.deadline"] = duration
        return self

    def seccomp(self) -> "Bundle":
        self.linux["seccomp"] = engine_seccomp()
        return self

    def without_namespace(self, *kinds: str) -> "Bundle":
        """As `--network host`, `--pid host` and the like do."""
        self.linux["namespaces"] = [each for each in self.linux["namespaces"] if each["type"] not in kinds]
        if "network" in kinds:
            self.linux.pop("sysctl", None)
        if "uts" in kinds:
            self.config.pop("hostname", None)
        return self

    def save(self) -> Path:
        """Writes config.json and returns the bundle's folder. Runtime.run, create and start call this."""
        text = json.dumps(self.config).encode() if self.raw_config is None else self.raw_config
        (self.path / "config.json").write_bytes(text)
        return self.path
