"""Images and hosts that lead the set-up off its usual path."""

import os

import pytest

from testbed.process import run, write
from testbed.terminal import Terminal


def without_hosts_mount(bundle):
    bundle.config["mounts"] = [mount for mount in bundle.config["mounts"] if mount["destination"] != "/etc/hosts"]
    (bundle.rootfs / "etc/hosts").unlink()
    return bundle


@pytest.mark.parametrize("mode, readable", [(0o600, False), (0o644, True)])
def test_a_linked_hosts_file_is_not_read_with_privilege(runtime, bundle, workdir, mode, readable):
    secret = write(workdir / "secret", "the secret\n", mode)
    without_hosts_mount(bundle).bind(workdir, "/data", "ro").user(1000)
    (bundle.rootfs / "etc/hosts").symlink_to(f"/data/{secret.name}")
    assert ("the secret" in runtime.run(bundle.shell("cat /etc/hosts")).stdout) == readable


def test_a_linked_run_leaves_no_home_in_a_mount(runtime, bundle, workdir):
    (bundle.rootfs / "run").rmdir()
    (bundle.rootfs / "run").symlink_to("/work")
    bundle.process["env"].append("HOME=/")
    runtime.run(bundle.bind(workdir, "/work").shell("touch /run/mine")).checked()
    assert [path.name for path in workdir.iterdir()] == ["mine"]


def test_a_mount_point_behind_thousands_of_missing_folders_is_refused(runtime, bundle, workdir):
    (bundle.rootfs / "deep").symlink_to("a/" * 2000)
    assert "missing parts" in runtime.run(bundle.bind(workdir, "/deep")).stderr


def test_scratch_space_works_on_a_root_that_takes_no_layer(runtime, bundle):
    write(bundle.rootfs / "root/.config/tool", "kept\n", 0o640)
    mounted, lower = [], bundle.rootfs
    try:
        for depth in ("first", "second"):
            upper, work, merged = (bundle.path / f"{depth}-{part}" for part in ("upper", "work", "merged"))
            run("mkdir", upper, work, merged)
            run("mount", "-t", "overlay", "-o", f"lowerdir={lower},upperdir={upper},workdir={work}", "overlay", merged)
            mounted.append(lower := merged)
        bundle.config["root"]["path"] = str(lower)
        script = "cd; stat -f -c %T .; stat -c %a .config/tool; echo more >>.config/tool; cat .config/tool"
        assert runtime.run(bundle.shell(script)).output == "tmpfs\n640\nkept\nmore\n"
    finally:
        for point in reversed(mounted):
            run("umount", point)


def test_a_host_mount_may_vanish_during_a_hook(runtime, bundle, workdir):
    """As when another container of Docker's ends."""
    point = workdir / "other"
    point.mkdir()
    run("mount", "-t", "tmpfs", "tmpfs", point)
    bundle.config["hooks"] = {"prestart": [{"path": "/bin/sh", "args": ["sh", "-c", f"umount {point}; rmdir {point}"],
                                            "env": ["PATH=/usr/bin:/bin"]}]}
    assert runtime.run(bundle.shell("echo ran")).output == "ran\n"
    assert not point.exists()


def test_a_replaced_null_device_does_not_stand_in_for_a_mask(runtime, bundle, workdir):
    (bundle.rootfs / "dev/null").symlink_to("/etc/passwd")
    bundle.bind(write(workdir / "impostor", ""), "/dev/null").shell("stat -c %t:%T /dev/null /proc/keys")
    assert runtime.run(bundle).output.split() == ["0:0", "1:3"]


def test_the_console_is_the_containers_own_terminal(runtime, bundle, workdir):
    (bundle.rootfs / "dev/pts").mkdir()
    for name in ("console", "ptmx", "pts/0", "pts/ptmx"):
        (bundle.rootfs / "dev" / name).symlink_to("/etc/passwd")
    bundle.shell("[ /dev/console -ef /dev/pts/0 ] && echo reached >/dev/console").process["terminal"] = True
    with Terminal(*runtime.argv("run", "-b", bundle.save(), runtime.new_id())) as terminal:
        assert (terminal.finish(), terminal.output) == (0, "reached\n")
    bundle.process["terminal"] = False
    assert "cannot take a mount" in runtime.run(bundle.bind(write(workdir / "impostor", ""), "/dev/pts/ptmx")).stderr


ODD_FILES = {"missing": lambda path: None, "fifo": os.mkfifo, "folder": os.mkdir,
             "endless": lambda path: path.symlink_to("/dev/zero"), "loop": lambda path: path.symlink_to(path.name),
             "huge": lambda path: os.truncate(write(path, "user:x:1000:1000::/home/user:\n"), 1 << 40)}


@pytest.mark.parametrize("kind", ODD_FILES)
def test_an_odd_passwd_or_hosts_file_counts_as_none(runtime, bundle, kind):
    without_hosts_mount(bundle).user(1000).shell("echo $HOME")
    assert runtime.run(bundle).output == "/home/user\n"
    for name in ("passwd", "hosts"):
        (bundle.rootfs / "etc" / name).unlink()
        ODD_FILES[kind](bundle.rootfs / "etc" / name)
    argv = runtime.argv("run", "-b", bundle.save(), runtime.new_id())
    assert run("prlimit", f"--as={256 << 20}", *argv, timeout=10).output == "/run/home\n"
