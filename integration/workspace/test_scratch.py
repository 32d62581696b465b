"""Scratch space, HOME, and servers on loopback."""

import os
import shutil

import pytest

from testbed.bundle import HOSTNAME
from testbed.process import write

SCRATCH = ["/tmp", "/var/tmp", "/dev/shm", "/run", "/root"]
LIMIT = 32 << 20


def output(runtime, bundle, script):
    return runtime.run(bundle.shell(script)).checked().stdout


def with_home(bundle, home):
    bundle.process["env"].append(f"HOME={home}")
    return bundle


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")}


@pytest.mark.parametrize("folder", SCRATCH)
def test_scratch_space_takes_writes_and_keeps_none(runtime, runc, bundle, folder):
    script = f"ls {folder}; echo kept >{folder}/file && cat {folder}/file"
    assert [output(runtime, bundle, script) for _ in range(2)] == ["kept\n"] * 2
    assert not list(bundle.rootfs.rglob("file"))
    bundle.config["root"]["readonly"] = True
    bundle.config["mounts"] = [mount for mount in bundle.config["mounts"] if mount["destination"] != "/dev/shm"]
    assert runc.run(bundle).status != 0


@pytest.mark.parametrize("uid", [0, 1000])
def test_programs_run_from_the_temporary_folders_and_home(runtime, bundle, uid):
    script = "for f in /tmp /var/tmp ~; do cp /bin/busybox $f/echo && $f/echo $f; done; touch /dev/shm/x"
    assert output(runtime, bundle.user(uid), script).split() == ["/tmp", "/var/tmp", "/home/user" if uid else "/root"]


@pytest.mark.parametrize("folder", ["/root", "/run", "/tmp"])
def test_a_layer_shows_the_image_and_leaves_it_unchanged(runtime, bundle, folder):
    inside = bundle.rootfs / folder.lstrip("/")
    write(inside / "tool/settings", "image\n")
    write(inside / "old", "")
    script = f"cd {folder}; echo more >>tool/settings; rm old; mv tool renamed; cat renamed/settings; ls"
    assert output(runtime, bundle, script) == "image\nmore\nrenamed\n"
    assert files_under(inside) == {"tool", "tool/settings", "old"}
    assert (inside / "tool/settings").read_text() == "image\n"


def test_a_layer_keeps_the_images_owners(runtime, bundle):
    os.chown(write(bundle.rootfs / "run/service/pid", "").parent, 1000, 1000)
    assert output(runtime, bundle.user(1000), "touch /run/service/socket; ls /run/service") == "pid\nsocket\n"


@pytest.mark.parametrize("destination", ["/tmp", "/tmp/cache", "/root", "/root/.cache", "/run", "/run/secrets", "/var"])
def test_scratch_space_hides_no_mount_of_the_callers(runtime, bundle, workdir, destination):
    write(workdir / "given", "given\n")
    script = f"cat {destination}/given; touch {destination}/made ~/.history"
    assert output(runtime, bundle.bind(workdir, destination), script) == "given\n"
    assert files_under(workdir) - {".history"} == {"given", "made"}


@pytest.mark.parametrize("home", ["/", "/usr", "/etc", "/bin", "/var", "/usr/lib/app", "/missing", "relative", "/link"])
def test_an_unusable_home_gives_way_to_a_fresh_one(runtime, bundle, home):
    (bundle.rootfs / "usr/lib/app").mkdir(parents=True)
    (bundle.rootfs / "link").symlink_to("/etc")
    script = f"touch ~/file; echo $HOME; ls ~; touch {home}/file 2>/dev/null || echo read-only"
    assert output(runtime, with_home(bundle, home), script) == "/run/home\nfile\nread-only\n"


@pytest.mark.parametrize("uid", [4321, 65534], ids=["not in passwd", "home is missing"])
def test_a_user_with_no_home_gets_one(runtime, bundle, uid):
    container = runtime.start(bundle.user(uid).shell("echo mine >~/file; echo $HOME; exec sleep 600"))
    container.wait_for_output("/run/home\n")
    assert container.exec("cat ~/file").output == "mine\n"


def test_a_missing_home_is_kept_when_the_caller_mounts_a_cache_in_it(runtime, bundle, workdir):
    with_home(bundle, "/home/builder").bind(workdir, "/home/builder/.cache")
    assert output(runtime, bundle, "touch ~/settings ~/.cache/entry; echo $HOME") == "/home/builder\n"
    assert files_under(workdir) == {"entry"}


def test_a_home_in_the_workspace_is_the_callers_own(runtime, bundle, workdir):
    output(runtime, with_home(bundle, "/work").bind(workdir, "/work"), "touch ~/settings")
    assert files_under(workdir) == {"settings"}


def test_filling_all_scratch_space_gives_enospc_before_the_memory_limit(runtime, runc, bundle):
    write(bundle.rootfs / "root/.profile", "")  # so that one of them is a layer
    bundle.limit(memory={"limit": LIMIT, "swap": LIMIT})
    script = f"for f in {' '.join(SCRATCH)}; do dd if=/dev/zero of=$f/fill bs=256k count=160; done; echo alive"
    result = runtime.run(bundle.shell(script))
    assert (result.status, result.stdout) == (0, "alive\n")
    assert result.stderr.count("No space left on device") == len(SCRATCH)
    assert runc.run(bundle.shell("exec dd if=/dev/zero of=/dev/shm/fill bs=256k count=160")).status == 137


def test_empty_files_run_out_before_the_memory_limit(runtime, bundle):
    script = "i=0; while [ $i -lt 100000 ] && true >/tmp/$i; do i=$((i + 1)); done"
    result = runtime.run(bundle.limit(memory={"limit": LIMIT}).shell(script))
    assert result.status == 0 and "No space left on device" in result.stderr


def test_folders_that_the_image_lacks_are_made(runtime, bundle, workdir):
    for folder in ("tmp", "var", "run", "root"):
        shutil.rmtree(bundle.rootfs / folder)
    output(runtime, bundle.bind(workdir, "/deep/er/work"), "touch /tmp/a /var/tmp/b /run/c ~/d /deep/er/work/e")
    assert files_under(workdir) == {"e"}


@pytest.mark.parametrize("name", ["tmp", "run", "root", "work"])
@pytest.mark.parametrize("climb", ["", "../" * 20], ids=["absolute", "relative"])
def test_a_linked_mount_point_never_leads_out_of_the_image(runtime, bundle, workdir, name, climb):
    write(workdir / "hosts-own", "")
    shutil.rmtree(bundle.rootfs / name, ignore_errors=True)
    (bundle.rootfs / name).symlink_to(f"{climb}{workdir}/target")
    bundle.bind(write(bundle.path / "given/file", "given\n").parent, "/work/inner")
    script = f"cat /work/inner/file; touch /tmp/a /run/b ~/c; ! test -e {workdir}/hosts-own"
    assert output(runtime, bundle, script) == "given\n"
    assert files_under(workdir) == {"hosts-own"}


@pytest.mark.parametrize("address", ["127.0.0.1:8080", "[::1]:8080", "127.0.0.1:80"])
def test_a_server_on_loopback_works(runtime, bundle, address):
    bundle.user(1000).linux["sysctl"] = {}
    script = f"echo served >/tmp/page; httpd -p {address} -h /tmp; wget -q -O- http://{address}/page"
    assert output(runtime, bundle, script) == "served\n"


def test_port_80_is_closed_to_such_a_user_under_runc(runc, bundle):
    bundle.user(1000).linux["sysctl"] = {}
    assert "Permission denied" in runc.run(bundle.shell("httpd -p 127.0.0.1:80")).stderr


def test_the_hostname_resolves_to_loopback(runtime, runc, bundle):
    script = f"grep -w {HOSTNAME} /etc/hosts"
    assert output(runtime, bundle, script).split() == ["127.0.0.1", HOSTNAME]
    assert not output(runc, bundle, script).startswith("127.")


def test_an_image_with_no_hosts_file_gets_one(runtime, bundle):
    bundle.config["mounts"] = [mount for mount in bundle.config["mounts"] if mount["destination"] != "/etc/hosts"]
    (bundle.rootfs / "etc/hosts").unlink()
    assert {"localhost", HOSTNAME} <= set(output(runtime, bundle, "grep ^127.0.0.1 /etc/hosts").split())


def test_scratch_space_works_under_an_engine(engine):
    script = "for f in /tmp /var/tmp /dev/shm /run ~; do touch $f/file || exit; done; grep -w $(hostname) /etc/hosts"
    assert engine.shell(script).checked().stdout.startswith("127.0.0.1")
