"""QEMU guests under software emulation, with no network card. Commands and files go through a shared folder."""

import lzma
import os
import shlex
import shutil
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import artefacts, programs
from .process import Daemon, Result, Word, run, unique, words, write

BOOT = Path(__file__).parent / "boot"
PROGRAMS = Path("/opt/cordon")
RUNTIME = PROGRAMS / "cordon-runtime"
TIMEOUT = 300.0

MODULES = ("9p", "9pnet_virtio", "virtio_blk", "ext4", "overlay", "veth")
KERNEL_ARGUMENTS = "quiet panic=-1 mitigations=off cryptomgr.notests"
QEMU_OPTIONS = "-smp 2 -m 3G -nodefaults -nic none -display none -no-reboot"


@dataclass(frozen=True)
class Machine:
    """`qemu` connects the character devices `console` and `jobs`. `runtime` is the build under test."""

    qemu: str
    arguments: str
    kernel: Path
    usr: Path
    runtime: Path


def x86_64() -> Machine:
    return Machine("qemu-system-x86_64 -M q35 -cpu qemu64 -serial chardev:console -serial chardev:jobs",
                   "console=ttyS0 no_timer_check tsc=reliable", artefacts.kernel(), Path("/usr"), programs.RUNTIME)


def aarch64(runtime: Path) -> Machine:
    return Machine("qemu-system-aarch64 -M virt -cpu cortex-a72 -serial chardev:console "
                   "-device pci-serial,chardev=jobs", "console=ttyAMA0 JOBS=/dev/ttyS0",
                   artefacts.arm_kernel(), artefacts.arm_system() / "usr", runtime)


class Guest:
    """A running guest. What the host puts in `shared` appears in /share."""

    def __init__(self, qemu: Daemon, shared: Path) -> None:
        self.shared = shared
        self._qemu = qemu

    def run(self, line: str, user: str = "root", timeout: float = TIMEOUT, check: bool = True,
            stdin: str = "") -> Result:
        """Runs a shell line. A failure fails the test unless check=False."""
        job = self.shared / unique("job")
        inside = f"/share/{job.name}"
        as_user = "" if user == "root" else f"runuser -u {user} -- env XDG_RUNTIME_DIR=/run/user/$(id -u {user})"
        write(job / "stdin", stdin)
        write(job / "job", f"timeout -s KILL {timeout + 10} {as_user} sh -c {shlex.quote(line)} "
                           f"<{inside}/stdin >{inside}/stdout 2>{inside}/stderr\necho $? >{inside}/status\n")
        status = write(job / "status", "")
        self._qemu.send(f"{inside}/job\n")
        self._qemu.wait_until(status.read_text, f"`{line}` to end", timeout)
        result = Result(line, int(status.read_text()),
                        *((job / name).read_text(errors="replace") for name in ("stdout", "stderr")))
        return result.checked() if check else result

    def execute(self, *argv: Word, user: str = "root", timeout: float = TIMEOUT, check: bool = True,
                stdin: str = "") -> Result:
        """Like process.run, in the guest."""
        return self.run(shlex.join(words(argv)), user, timeout, check, stdin)

    def put(self, file: Path) -> Path:
        """Copies a file into the shared folder, and returns its path in the guest."""
        shutil.copy(file, self.shared)
        (self.shared / file.name).chmod(0o755)
        return Path("/share") / file.name


def add_programs(overlay: Path, runtime: Path = programs.RUNTIME) -> None:
    """Puts the programs under test in PROGRAMS."""
    folder = Path(f"{overlay}{PROGRAMS}")
    folder.mkdir(parents=True)
    shutil.copy(runtime, folder / RUNTIME.name)
    for program in (programs.SYSTEMD_HELPER, programs.CORDON, programs.PROBE, programs.SABOTEUR,
                    programs.OTHER_RUNTIME, programs.LIBRARY_TEST, programs.LIBRARY_HOST):
        if runtime.with_name(program.name).exists():
            shutil.copy(runtime.with_name(program.name), folder)


def _add_modules(folder: Path, kernel: Path) -> None:
    release = next((kernel / "lib/modules").iterdir()).name
    plan = run("modprobe", "--config=/dev/null", "-d", kernel, "-S", release, "--show-depends", "-a", *MODULES).stdout
    files = dict.fromkeys(line.split()[1] for line in plan.splitlines() if line.startswith("insmod"))
    folder.mkdir()
    # The emulated processor cannot load the accelerated checksum.
    for order, file in enumerate(name for name in files if "/arch/" not in name):
        (folder / f"{order:02}.ko").write_bytes(lzma.decompress(Path(file).read_bytes()))


def _make_initramfs(folder: Path, overlay: Path, exports: str, machine: Machine) -> Path:
    root = folder / "initramfs"
    (root / "bin").mkdir(parents=True)
    shutil.copy(machine.usr / "bin/busybox", root / "bin")
    shutil.copy(BOOT / "init", root)
    shutil.copytree(BOOT, overlay / "opt/testbed")
    overlay.rename(root / "overlay")
    write(root / "exports", exports)
    _add_modules(root / "modules", machine.kernel)
    run("sh", "-c", "find . | cpio --quiet -o -H newc -R 0:0 >../initramfs.cpio", cwd=root)
    return folder / "initramfs.cpio"


@contextmanager
def boot(folder: Path, overlay: Path, exports: Mapping[Path, Path], disk: Path | None = None,
         arguments: str = "", machine: Machine | None = None, threads: str = "multi") -> Iterator[Guest]:
    """`overlay` is laid over the guest's root. `exports` maps guest paths to host folders, which stay read-only."""
    machine = machine or x86_64()
    shared = folder / "share"
    shared.mkdir()
    mounts = "share rw /share\n"
    devices = ["-virtfs", f"local,path={shared},mount_tag=share,security_model=none"]
    for number, (target, source) in enumerate(exports.items()):
        mounts += f"export{number} ro,cache=loose {target}\n"
        devices += ["-virtfs", f"local,path={source},mount_tag=export{number},security_model=none,readonly=on"]
    if disk:
        devices += ["-drive", f"file={disk},format=raw,if=virtio,snapshot=on"]
    console = folder / "console.log"
    with closing(Daemon(*machine.qemu.split(), *QEMU_OPTIONS.split(), "-accel", f"tcg,thread={threads}",
                        "-kernel", machine.kernel / "vmlinuz",
                        "-initrd", _make_initramfs(folder, overlay, mounts, machine),
                        "-append", f"{KERNEL_ARGUMENTS} {machine.arguments} {arguments}", *devices,
                        "-chardev", f"file,id=console,path={console},append=on", "-chardev", "stdio,id=jobs",
                        log=console)) as qemu:
        qemu.wait_until((shared / "ready").exists, "the guest to boot", TIMEOUT)
        yield Guest(qemu, shared)


@contextmanager
def small(folder: Path, machine: Machine | None = None) -> Iterator[Guest]:
    """Pure cgroup v2 with no init system. It has the machine's /usr, and the checkout at its usual path."""
    machine = machine or x86_64()
    overlay = folder / "overlay"
    (overlay / "etc").mkdir(parents=True)
    run("cp", "-a", *(f"/etc/{name}" for name in ("alternatives", "ld.so.cache", "passwd", "group")), overlay / "etc")
    add_programs(overlay, machine.runtime)
    exports = {Path("/usr"): machine.usr, programs.CHECKOUT: programs.CHECKOUT}
    # The kernel patches its own code whenever the first CPU quota comes or the last goes. With a thread for each
    # processor, QEMU may then run a stale breakpoint, and the kernel panics.
    with boot(folder, overlay, exports, machine=machine, threads="single") as guest:
        yield guest


def run_pytest(guest: Guest, *arguments: Word, timeout: float) -> Result:
    """Runs, in the small guest, those of the given tests that need no engine."""
    return guest.execute("env", f"CORDON_RUNTIME={RUNTIME}", "CORDON_TEST_SLOWDOWN=5", f"CI={os.environ.get('CI', '')}",
                         "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", "python3", "-B", "-m", "pytest", "-q", "--tb=short",
                         "--no-engine", *arguments, timeout=timeout, check=False)
