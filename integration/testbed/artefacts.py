"""Slow artefacts, made once from Debian and conda-forge and shared by every checkout.

`python3 -m testbed.artefacts NAME...`, run as root in integration/, makes one ahead of time and prints its path.
"""

import fcntl
import hashlib
import os
import shutil
import sys
from pathlib import Path

from . import isolation
from .process import Unavailable, run

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cordon-testbed"
RECIPES = Path(__file__).parent / "recipes"

GUEST_PACKAGES = """systemd systemd-sysv udev kmod dbus dbus-user-session libpam-systemd apparmor openssl procps
    iproute2 iptables uidmap slirp4netns busybox-static docker.io containerd runc podman crun catatonit
    containernetworking-plugins git strace""".split()
GUEST_EXTRAS: dict[str, list[str]] = {"bookworm": [], "trixie": ["docker-cli", "nftables", "passt"]}

TOOLCHAIN_PACKAGES = """cmake make ninja-build g++ pkg-config python3-venv nodejs npm default-jdk-headless git
    postgresql gdb strace procps busybox-static libseccomp-dev libcap-dev libyajl-dev libcli11-dev libfmt-dev
    libexpected-dev libsodium-dev libsystemd-dev libtomlplusplus-dev libgtest-dev libgmock-dev
    librapidcheck-dev""".split()

ARM_LIBRARIES = """libseccomp-dev libcap-dev libyajl-dev libsodium-dev libsystemd-dev libgtest-dev libgmock-dev
    librapidcheck-dev""".split()
ARM_PROGRAMS = """bash dash coreutils findutils grep sed tar util-linux mount iproute2 procps libc-bin busybox-static
    runc git strace python3-pytest python3-jsonschema golang-github-opencontainers-specs-dev
    golang-github-containers-common""".split()

GO_PACKAGES = ["golang-go", "golang-github-opencontainers-runtime-tools-dev", "golang-github-google-uuid-dev"]


def _cached(name: str, recipe: str, *arguments: str) -> Path:
    script = RECIPES / recipe
    key = hashlib.sha256(script.read_bytes() + "\0".join(arguments).encode()).hexdigest()[:12]
    folder = CACHE / f"{name}-{key}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # Made in place and then marked, because a conda prefix cannot be moved.
        if not (folder / "complete").exists():
            run("rm", "-rf", "--one-file-system", folder)
            folder.mkdir()
            run(*isolation.outside(), "nice", script, folder, *arguments, timeout=3600)
            (folder / "complete").touch()
    return folder


def _conda(name: str, *specs: str) -> Path:
    if not shutil.which("micromamba"):
        raise Unavailable(f"{' '.join(specs)} comes from conda-forge, and micromamba is not on PATH")
    return _cached(name, "conda.sh", *specs) / "prefix"


def peers() -> Path:
    """A prefix whose bin/ has podman 5.8, crun 1.27 and runc 1.4."""
    return _conda("peers", "podman=5.8", "crun=1.27", "runc=1.4")


def compose() -> Path:
    """The docker-compose program, in a release that still speaks Docker 20.10's API."""
    return _conda("compose", "docker-compose=2") / "bin/docker-compose"


def kubernetes() -> Path:
    """A prefix whose bin/ has etcd, kube-apiserver, kubelet and kubectl."""
    return _conda("kubernetes", "kubernetes-server=1.34", "kubernetes-node=1.34", "kubernetes-client=1.34", "etcd")


def kernel() -> Path:
    """A folder with Debian 13's vmlinuz and lib/modules."""
    return _cached("kernel", "debian.sh", "kernel", "trixie", "linux-image-amd64")


def arm_kernel() -> Path:
    return _cached("arm-kernel", "debian.sh", "kernel", "trixie/arm64", "linux-image-arm64")


def arm_system() -> Path:
    """A folder whose usr/ has Debian 12's arm64 libraries to link with, and programs to test with."""
    return _cached("arm-system", "debian.sh", "files", "bookworm/arm64", *ARM_LIBRARIES, *ARM_PROGRAMS)


def containerd2() -> Path:
    """A folder whose usr/bin has containerd 2 and its shim, from Debian 14."""
    return _cached("containerd2", "debian.sh", "files", "forky", "containerd")


def guest_disk(suite: str = "bookworm") -> Path:
    """An ext4 image of Debian with systemd, AppArmor, Docker, containerd and Podman."""
    return _cached(suite, "debian.sh", "disk", suite, *GUEST_PACKAGES, *GUEST_EXTRAS[suite]) / "root.ext4"


def toolchain() -> Path:
    """A tar file of Debian 12 with compilers, interpreters, PostgreSQL and all that Cordon's own build needs."""
    return _cached("toolchain", "debian.sh", "tar", "bookworm", *TOOLCHAIN_PACKAGES) / "root.tar"


def oci_suite() -> Path:
    """A folder with the OCI validation suite: `validation NAME` runs each name in the file `programs`."""
    mirrors = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").stdout.split()
    if not mirrors:
        raise Unavailable("the OCI validation suite comes from Debian's sources, and apt has none")
    go = _cached("go", "debian.sh", "files", "bookworm", *GO_PACKAGES)
    return _cached("oci-suite", "oci-suite.sh", mirrors[0], "bookworm", str(go), (RECIPES / "tap.go").read_text())


if __name__ == "__main__":
    for wanted in sys.argv[1:]:
        print(guest_disk(wanted) if wanted in GUEST_EXTRAS else globals()[wanted](), flush=True)
