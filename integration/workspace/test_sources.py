"""The table of host sources."""

import itertools
import os
import stat
import threading
from pathlib import Path

import pytest

from testbed.process import run, unique, wait_for, write


def mount(point, *options):
    point.mkdir(parents=True, exist_ok=True)
    run("mount", *options, point)
    return point


def tmpfs(point):
    return mount(point, "-t", "tmpfs", "tmpfs")


def assert_refused(runtime, bundle):
    result = runtime.run(bundle.shell("echo ran"))
    assert (result.status, result.stdout) == (125, "")
    assert f"mounts[{len(bundle.config['mounts']) - 1}].source: refuse to mount" in result.stderr


@pytest.fixture
def fifo(workdir):
    """A FIFO in workdir, and a function that gives what was written to it."""
    path = workdir / "run/pipe"
    path.parent.mkdir()
    os.mkfifo(path)
    reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    yield path, lambda: os.read(reader, 100)
    os.close(reader)


@pytest.mark.parametrize("source", ["/", "/proc", "/proc/sys/kernel", "/sys/fs/cgroup", "/dev", "/dev/kmsg", "/run",
                                    "/var/run", "/var/lib", "/var/lib/docker", "/var/lib/cordon", "/var/cache/cordon"])
def test_a_refused_source(source, runtime, bundle):
    assert_refused(runtime, bundle.bind(source, "/host", "ro"))


def test_the_runtimes_own_root_is_refused(runtime, bundle):
    assert_refused(runtime, bundle.bind(runtime.folder, "/host"))


def test_a_path_through_a_process_is_refused(runtime, bundle, workdir):
    result = runtime.run(bundle.bind(f"/proc/self/root{workdir}", "/host"))
    assert result.status == 125
    assert "lead through a process in /proc" in result.stderr


def test_a_link_to_a_refused_source(runtime, bundle, workdir):
    (workdir / "link").symlink_to("/run")
    assert_refused(runtime, bundle.bind(workdir / "link", "/host"))


@pytest.mark.parametrize("options", [("-t", "proc", "proc"), ("--bind", "/var/lib/cordon")], ids=["proc", "reports"])
@pytest.mark.parametrize("source", [".", "deep/view"])
def test_a_refused_source_mounted_elsewhere(options, source, runtime, bundle, workdir):
    point = mount(workdir / "deep/view", *options)
    assert_refused(runtime, bundle.bind(workdir / source, "/host"))
    run("umount", point)


@pytest.mark.parametrize("folder", ["/etc", "/run"])
@pytest.mark.parametrize("way", ["directly", "as an alias", "as a submount"])
def test_a_system_folder_is_read_only(folder, way, runtime, runc, bundle, workdir):
    setting = write(Path(folder) / unique("service") / "setting", "safe")
    if way == "as a submount":
        mount(workdir / "service", "--bind", setting.parent)
        bundle.bind(workdir, "/host")
    else:
        source = setting.parent if way == "directly" else mount(workdir, "--bind", setting.parent)
        bundle.bind(source, "/host/service")
    bundle.shell("cat /host/service/setting; echo changed > /host/service/setting")
    assert runtime.run(bundle).stdout == setting.read_text() == "safe"
    runc.run(bundle).checked()


@pytest.mark.parametrize("folder", ["/run/media", "/dev/shm"])
def test_a_users_folder_in_a_system_one_is_writable(folder, runtime, bundle):
    note = write(Path(folder) / unique("disk") / "note", "")
    runtime.run(bundle.bind(note.parent, "/data").shell("echo written > /data/note")).checked()
    assert note.read_text() == "written\n"


@pytest.mark.parametrize("source, options", [(".", []), (".", ["ro"]), ("run/pipe", [])])
def test_a_fifo_is_masked_unless_the_policy_names_it(source, options, runtime, bundle, workdir, fifo, host_policy):
    path, received = fifo
    bundle.bind(workdir / source, os.path.normpath(f"/host/{source}"), *options).shell("echo hello > /host/run/pipe")
    runtime.run(bundle).checked()
    assert received() == b""
    host_policy({"allowed_sockets": [str(path)]})
    runtime.run(bundle).checked()
    assert received() == b"hello\n"


def test_an_unwalked_tree_keeps_its_fifos(runtime, bundle, workdir, fifo, host_policy):
    _, received = fifo
    host_policy({"unwalked_read_only_trees": [str(workdir)]})
    bundle.bind(workdir, "/writable").bind(workdir, "/read-only", "ro")
    runtime.run(bundle.shell("echo one > /writable/run/pipe; echo two > /read-only/run/pipe")).checked()
    assert received() == b"two\n"


def test_a_socket_is_masked(runtime, runc, bundle, workdir):
    os.mknod(workdir / "service.sock", stat.S_IFSOCK | 0o666)
    bundle.bind(workdir, "/host", "ro").bind(workdir / "service.sock", "/run/service.sock")
    bundle.shell("stat -c %F /host/service.sock /run/service.sock")
    assert runtime.run(bundle).stdout == "character special file\n" * 2
    assert runc.run(bundle).stdout == "socket\n" * 2


def test_a_pseudo_device_works_and_keeps_its_mode(runtime, runc, bundle, workdir):
    device = workdir / "null"
    os.mknod(device, stat.S_IFCHR | 0o644, os.makedev(1, 3))
    bundle.bind(device, "/app/.env").shell("echo x > /app/.env && wc -c < /app/.env; chmod 600 /app/.env")
    assert runtime.run(bundle).stdout == "0\n"
    assert stat.S_IMODE(device.stat().st_mode) == 0o644
    runc.run(bundle).checked()
    assert stat.S_IMODE(device.stat().st_mode) == 0o600


def test_a_device_in_a_folder_does_not_open(runtime, runc, bundle, workdir):
    os.mknod(tmpfs(workdir / "sub") / "zero", stat.S_IFCHR | 0o666, os.makedev(1, 5))
    bundle.bind(workdir, "/host", "dev", "suid").shell("head -c 1 /host/sub/zero")
    assert "Permission denied" in runtime.run(bundle).stderr
    runc.run(bundle).checked()


def test_read_only_reaches_submounts(runtime, runc, bundle, workdir):
    tmpfs(workdir / "sub")
    bundle.bind(workdir, "/host", "ro").shell("touch /host/sub/x")
    assert "Read-only file system" in runtime.run(bundle).stderr
    runc.run(bundle).checked()


def test_a_plain_bind_shows_neither_a_submount_nor_what_it_hides(runtime, bundle, workdir):
    write(workdir / "sub/.git/config", "")
    write(tmpfs(workdir / "sub") / "file", "")
    bundle.bind(workdir, "/host").config["mounts"][-1]["options"] = ["bind"]
    assert runtime.run(bundle.shell("find /host")).stdout == "/host\n/host/sub\n"


def test_a_later_mount_does_not_arrive(runtime, runc, make_bundle, workdir):
    containers = []
    for each in (runtime, runc):
        bundle = make_bundle().bind(workdir, "/host", "rslave").shell("sleep 60")
        bundle.linux["rootfsPropagation"] = "rslave"
        containers.append(each.start(bundle))
    write(tmpfs(workdir / "late") / "file", "")
    assert [container.exec("ls /host/late").stdout for container in containers] == ["", "file\n"]


def test_a_users_engine_state_is_masked_and_stays_in_place(runtime, runc, bundle, workdir):
    write(workdir / ".local/share/containers/storage/secret", "the secret")
    bundle.bind(workdir, "/host").shell("cat /host/.local/share/containers/storage/secret; mv /host/.local /host/old")
    assert runtime.run(bundle).stdout == ""
    assert (workdir / ".local").exists()
    assert runc.run(bundle).stdout == "the secret"


def test_an_engines_volume_and_init_work(engine):
    volume = unique("volume")
    options = ["--rm", "--init", "--volume", f"{volume}:/data"]
    engine.shell("echo kept > /data/file", *options, check=True)
    result = engine.shell("cat /data/file; echo x >> /etc/hostname", *options)
    engine.call("volume", "rm", volume)
    assert result.stdout == "kept\n"
    assert "Read-only file system" in result.stderr


def test_an_engines_custom_root_is_known_by_its_files(runtime, bundle, workdir):
    hosts = write(workdir / "engine/containers" / ("a" * 64) / "hosts", "")
    volume = write(workdir / "engine/volumes/data/_data/file", "").parent
    runtime.run(bundle.bind(hosts, "/etc/hosts").bind(volume, "/data").shell("touch /data/new")).checked()
    assert_refused(runtime, bundle.bind(workdir, "/host"))


def test_the_workload_leaves_no_setuid_file(runtime, runc, bundle, workdir):
    program = write(workdir / "program", "", 0o755)
    runtime.run(bundle.bind(workdir, "/host").shell("chmod 4755 /host/program"))
    assert not program.stat().st_mode & stat.S_ISUID
    runc.run(bundle).checked()
    assert program.stat().st_mode & stat.S_ISUID


def test_an_option_does_not_lift_a_restriction_of_the_hosts_mount(runtime, bundle, workdir):
    write(tmpfs(workdir) / "program", "#!/bin/sh\n", 0o755)
    bundle.bind(workdir, "/host", "rw", "exec").shell("/host/program && echo ran; touch /host/new && echo wrote")
    assert runtime.run(bundle).stdout == "ran\nwrote\n"
    run("mount", "-o", "remount,bind,ro,noexec", workdir)
    result = runtime.run(bundle)
    assert result.stdout == "" and "Permission denied" in result.stderr and "Read-only file system" in result.stderr


def test_the_source_that_was_judged_is_the_one_mounted(runtime, bundle, workdir):
    config = write(workdir / "repository/.git/config", "")
    (workdir / "plain").mkdir()
    (workdir / "source").symlink_to("plain")
    bundle.bind(workdir / "source", "/work").shell("ls -A /work; echo changed >/work/.git/config")
    seen, enough = [], threading.Event()

    def swap():
        for target in itertools.cycle(["repository", "plain"]):
            (workdir / "next").symlink_to(target)
            (workdir / "next").rename(workdir / "source")
            if enough.wait(0.0002):
                return

    def has_met_both():
        seen.append(runtime.run(bundle).stdout)
        return len(seen) >= 20 and set(seen) == {"", ".git\n"}

    swapper = threading.Thread(target=swap)
    swapper.start()
    try:
        wait_for(has_met_both, "runs with each source", interval=0)
    finally:
        enough.set()
        swapper.join()
    assert config.read_text() == ""
