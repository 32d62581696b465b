"""Images and hosts that lead the set-up off its usual path."""

import pytest

from testbed.process import run, write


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
