"""Host: its own namespaces, the standard devices, and nothing inherited."""

import os
import socket
import stat
from pathlib import Path

import pytest

from contract.support import everywhere, listener, once, started
from testbed.mounts import tmpfs_at
from testbed.process import run, unique, write

KINDS = ["cgroup", "ipc", "mnt", "net", "pid", "uts"]
DEVICES = "fd full mqueue null ptmx pts random shm stderr stdin stdout tty urandom zero".split()
ZERO = {"type": "c", "major": 1, "minor": 5, "fileMode": 0o666}  # a harmless stand-in for a device of the host's

DESCRIPTORS = "exec ls /proc/self/fd"  # ls itself opens the lowest free one


def shared_with_the_host():
    own = {kind: os.readlink(f"/proc/self/ns/{kind}") for kind in KINDS}
    return "; ".join(f"[ $(readlink /proc/self/ns/{kind}) = '{own[kind]}' ] && echo {kind}" for kind in KINDS)


@pytest.mark.parametrize("by_path", [False, True], ids=["left out", "by path"])
def test_no_namespace_is_the_hosts(runtime, runc, greedy, by_path):
    if by_path:
        greedy.linux["namespaces"] += [{"type": kind, "path": f"/proc/{os.getpid()}/ns/{kind}"}
                                       for kind in ("pid", "ipc", "uts", "cgroup")]
    assert everywhere(runtime, greedy, shared_with_the_host()) == ""
    assert once(runc, greedy, shared_with_the_host()).split() == ["cgroup", "ipc", "net", "pid", "uts"]


def test_the_hosts_processes_are_out_of_sight(runtime, runc, greedy):
    script = "cat /proc/[0-9]*/comm 2>/dev/null | grep -q -E 'python|pytest' && echo seen"
    assert everywhere(runtime, greedy, script) == ""
    assert once(runc, greedy, script) == "seen\n"


def test_the_hosts_shared_memory_is_out_of_sight(runtime, runc, greedy):
    name = unique("segment")
    write(Path("/dev/shm") / name, "")
    greedy.config["mounts"] = [mount for mount in greedy.config["mounts"] if mount["destination"] != "/dev/shm"]
    greedy.bind("/dev/shm", "/dev/shm")
    assert everywhere(runtime, greedy, "ls /dev/shm") == ""
    assert name in once(runc, greedy, "ls /dev/shm")


def test_shared_memory_is_read_only_only_on_request(runtime, bundle):
    bundle.shell("touch /dev/shm/a")
    assert runtime.run(bundle).status == 0
    assert "Read-only file system" in runtime.run(bundle.bind("/dev/shm", "/dev/shm", "ro")).stderr


def test_there_are_only_the_standard_devices(runtime, runc, greedy):
    greedy.linux["devices"] = [{"path": "/dev/stand-in", **ZERO}]
    assert everywhere(runtime, greedy, "ls /dev").split() == DEVICES
    assert "stand-in" in once(runc, greedy, "ls /dev")


def test_no_other_device_can_be_opened_or_made(runtime, runc, greedy, workdir):
    for folder in (greedy.rootfs, workdir):
        os.mknod(folder / "stand-in", stat.S_IFCHR | 0o666, os.makedev(ZERO["major"], ZERO["minor"]))
    greedy.bind(workdir, "/work", "dev")
    script = "mknod /tmp/made c 1 5 2>/dev/null; probe open-read /stand-in /work/stand-in /tmp/made | cut -d' ' -f2"
    assert everywhere(runtime, greedy, script).split() == ["EACCES", "EACCES", "ENOENT"]
    assert once(runc, greedy, script).split() == ["ok"] * 3


def test_a_socket_of_the_hosts_is_reached_only_if_the_policy_names_it(runtime, runc, greedy, workdir, host_policy):
    path = workdir / "service.sock"
    greedy.bind(path, "/service.sock").bind(workdir, "/work", "ro")
    script = "probe unix /service.sock /work/service.sock"
    with listener(socket.AF_UNIX, str(path)):
        assert "ok" not in everywhere(runtime, greedy, script)
        assert once(runc, greedy, script) == "unix ok\n" * 2
        host_policy({"allowed_sockets": [str(path)]})
        assert once(runtime, greedy, script) == "unix ok\n" * 2


def test_no_descriptor_is_inherited(runtime, greedy, workdir):
    folder = os.open(workdir, os.O_RDONLY)
    with socket.socket(socket.AF_UNIX) as unconnected:
        leaked = {"pass_fds": [folder, unconnected.fileno()]}
        assert runtime.run(greedy.shell(DESCRIPTORS), **leaked).output.split() == ["0", "1", "2", "3"]
        assert started(runtime, greedy).exec(DESCRIPTORS, **leaked).output.split() == ["0", "1", "2", "3"]
        assert str(folder) in run("sh", "-c", DESCRIPTORS, **leaked).stdout.split()
    os.close(folder)


@pytest.mark.parametrize("kind", ["socket", "folder", "file"])
def test_no_socket_or_folder_can_be_preserved(runtime, greedy, workdir, kind):
    with socket.socket(socket.AF_UNIX) as unconnected:
        given = {"socket": f"3<&{unconnected.fileno()}", "folder": f"3<{workdir}", "file": "3</etc/passwd"}[kind]
        argv = runtime.argv("run", "--preserve-fds=1", "--bundle", greedy.shell("echo ran").save(), runtime.new_id())
        result = run("bash", "-c", f'exec "$@" {given}', "bash", *argv, pass_fds=[unconnected.fileno()], check=False)
    if kind == "file":
        assert result.output == "ran\n"
    else:
        assert not result.stdout and f"descriptor 3 is a {kind}" in result.stderr


@pytest.mark.parametrize("number", range(3, 13, 3))
def test_the_working_folder_cannot_be_a_descriptor_of_the_runtimes(runtime, greedy, number):
    greedy.process["cwd"] = f"/proc/self/fd/{number}"
    result = runtime.run(greedy.shell("echo ran"))
    assert result.status != 0 and "process.cwd" in result.stderr and not result.stdout


def test_no_mount_passes_between_host_and_container(runtime, runc, greedy, workdir):
    (workdir / "later").mkdir()
    greedy.bind(workdir, "/work", "rshared").linux["rootfsPropagation"] = "rshared"

    def sees_a_later_mount(which):
        container = started(which, greedy)
        with tmpfs_at(workdir / "later"):
            table = container.exec("cat /proc/self/mountinfo").checked().stdout
        container.delete("--force")
        return "/work/later" in table

    assert not sees_a_later_mount(runtime)
    assert str(greedy.rootfs) not in Path("/proc/self/mountinfo").read_text()
    greedy.linux["rootfsPropagation"] = "rslave"  # or runc would leave its mounts on the host
    assert sees_a_later_mount(runc)
