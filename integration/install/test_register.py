"""`cordon install` on the test run's private /etc, checked with the engines' own programs."""

import json
import os
import shutil
import signal
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from testbed import artefacts, daemons, probes, programs
from testbed.engine import Engine
from testbed.fixtures import new_folder
from testbed.mounts import tmpfs_at
from testbed.process import Daemon, run, wait_for, write

DAEMON_JSON = Path("/etc/docker/daemon.json")
CONTAINERD_TOML = Path("/etc/containerd/config.toml")
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]

CRI = 'plugins."io.containerd.grpc.v1.cri"'
DEBIAN_TOML = f'version = 2\n\n[plugins]\n  [{CRI}]\n    [{CRI}.cni]\n      bin_dir = "/usr/lib/cni"\n'


@pytest.fixture(scope="module")
def bin_folder():
    """The checkout may belong to another user than root, or be hidden from nobody."""
    folder = new_folder("bin")
    for program in (programs.CORDON, programs.RUNTIME):
        shutil.copy(program, folder)
    return folder


@pytest.fixture
def cordon(bin_folder):
    yield lambda *args, **how: run(bin_folder / "cordon", *args, **how)
    run("find", "/etc/docker", "/etc/containerd", "-mindepth", "1", "-delete")
    run("rm", "-rf", "/etc/crio", "/etc/containers/containers.conf.d/50-cordon.conf")


@pytest.mark.parametrize("name", ["docker", "podman", "containerd", "crio"])
def test_a_dry_run_writes_nothing_and_a_second_run_changes_nothing(cordon, bin_folder, name):
    preview = cordon("install", name, "--dry-run").stdout.splitlines()
    file = Path(preview[0].removeprefix("Would write "))
    assert not file.exists()
    first = cordon("install", name).stdout
    assert ("systemctl" in first) == (name != "podman")
    assert file.read_text().splitlines() == [line[1:] for line in preview if line.startswith("+")]
    assert f"{bin_folder}/cordon-runtime" in file.read_text()
    before = file.stat()
    assert cordon("install", name).stdout.startswith("Nothing to change")
    cordon("uninstall", name, "--dry-run")
    assert file.stat().st_ino == before.st_ino
    cordon("uninstall", name)
    assert not file.exists() or json.loads(file.read_text()) == {}
    assert cordon("uninstall", name).stdout.startswith("Nothing to change")


def test_the_owner_mode_and_attributes_stay(cordon):
    write(DAEMON_JSON, '{"debug": true}', 0o640)
    os.chown(DAEMON_JSON, 12, 34)
    os.setxattr(DAEMON_JSON, "user.note", b"kept")
    cordon("install", "docker")
    backup = Path(f"{DAEMON_JSON}.cordon-backup-1")
    assert backup.read_text() == '{"debug": true}'
    assert set(DAEMON_JSON.parent.iterdir()) == {DAEMON_JSON, backup}
    for file in (DAEMON_JSON, backup):
        status = file.stat()
        assert (status.st_uid, status.st_gid, status.st_mode & 0o7777) == (12, 34, 0o640)
        assert os.getxattr(file, "user.note") == b"kept"


@pytest.mark.parametrize("name, file", [("docker", DAEMON_JSON), ("containerd", CONTAINERD_TOML)])
def test_a_file_that_does_not_parse_is_untouched(cordon, name, file):
    write(file, '{\n"a": 1,\n}')
    result = cordon("install", name, check=False)
    assert result.status == 125 and str(file) in result.stderr and "line" in result.stderr
    assert (list(file.parent.iterdir()), file.read_text()) == ([file], '{\n"a": 1,\n}')


def test_a_full_disk_leaves_the_file_whole(cordon, workdir):
    with tmpfs_at(workdir, "size=8k"):
        file = write(workdir / "daemon.json", '{"debug": true}')
        assert cordon("install", "docker", "--config", file, check=False).status == 125
        assert (list(workdir.iterdir()), file.read_text()) == ([file], '{"debug": true}')


@pytest.mark.parametrize("args", [[], ["install"], ["install", "lxc"], ["install", "docker", "--x"],
                                  ["install", "crio", "--rootless"], ["install", "docker", "--rootless"]], ids=" ".join)
def test_a_usage_error_exits_with_2(cordon, args):
    result = cordon(*args, check=False)
    assert (result.status, result.stdout) == (2, "") and result.stderr.startswith("cordon: ")


def test_root_does_not_register_a_program_that_another_user_can_replace(cordon, bin_folder, workdir):
    shutil.copytree(bin_folder, workdir / "bin")
    os.chown(workdir, 65534, 65534)
    result = run(workdir / "bin/cordon", "install", "docker", check=False)
    assert result.status == 125 and "another user can change" in result.stderr and not DAEMON_JSON.exists()
    cordon("install", "docker", "--runtime", workdir / "bin/cordon-runtime")


def test_a_user_edits_only_their_own_settings(bin_folder, workdir):
    os.chown(workdir, 65534, 65534)
    install = [*AS_NOBODY, "env", "-i", f"HOME={workdir}", bin_folder / "cordon", "install", "docker"]
    assert "use sudo, or --rootless" in run(*install, check=False).stderr
    assert "systemctl --user reload docker" in run(*install, "--rootless").stdout
    assert "cordon" in json.loads((workdir / ".config/docker/daemon.json").read_text())["runtimes"]


def test_docker_takes_the_runtime_at_a_reload(cordon, _containerd, busybox_archive, workdir):
    socket = f"unix://{workdir}/docker.sock"
    write(DAEMON_JSON, json.dumps({
        "hosts": [socket], "containerd": daemons.CONTAINERD_SOCKET, "containerd-namespace": "install", "bridge": "none",
        "iptables": False, "data-root": f"{workdir}/data", "exec-root": "/run/install", "pidfile": f"{workdir}/pid",
        "exec-opts": ["native.cgroupdriver=cgroupfs"]}, indent=4).replace("\n", "\r\n"))
    docker = Engine("docker", [programs.system("docker"), "--host", socket])

    def runtimes():
        return docker.call("info", "--format", "{{json .Runtimes}}", check=False).stdout

    with closing(Daemon("unshare", "--net", programs.system("dockerd"), log=workdir / "log")) as daemon:
        daemon.wait_until(lambda: "runc" in runtimes(), "dockerd to answer")
        daemons.import_image(docker, busybox_archive)
        cordon("install", "docker")
        assert "cordon" not in runtimes()
        daemon.process.send_signal(signal.SIGHUP)
        wait_for(lambda: "cordon" in runtimes(), "the reload")
        assert docker.shell(probes.CONFINEMENT, "--rm", "--privileged").checked().stdout == probes.CONFINED


def test_podman_reads_the_drop_in_and_keeps_its_other_runtimes(cordon, bin_folder, podman4, podman5, workdir):
    def path_of(podman, runtime):
        client = [word for word in podman.argv() if not word.startswith("CONTAINERS_CONF=")]
        return run(*client, "--cgroup-manager=cgroupfs", f"--runtime={runtime}", "info", "--format",
                   "{{.Host.OCIRuntime.Path}}", check=False, env={"XDG_CONFIG_HOME": str(workdir)}).output

    # conda-forge's build does not look in /etc.
    own_file = workdir / "containers/containers.conf.d/50-cordon.conf"
    for podman, options in ((podman5, ["--config", own_file]), (podman4, [])):
        own_file.unlink(missing_ok=True)
        assert "not found" in path_of(podman, "cordon")
        cordon("install", "podman", *options)
        assert f"{bin_folder}/cordon-runtime\n" in path_of(podman, "cordon")
        assert "/runc\n" in path_of(podman, "runc")


@pytest.fixture(params=[1, pytest.param(2, marks=pytest.mark.long)], ids="containerd{}".format)
def containerd(request):
    return programs.system("containerd") if request.param == 1 else artefacts.containerd2() / "usr/bin/containerd"


def effective_settings(containerd):
    """What containerd makes of its files, with the CRI runtimes taken out."""
    settings = tomllib.loads(run(containerd, "config", "dump" if CONTAINERD_TOML.exists() else "default").stdout)
    cri = settings["plugins"].get("io.containerd.cri.v1.runtime") or settings["plugins"]["io.containerd.grpc.v1.cri"]
    settings.pop("imports")
    return settings, cri["containerd"].pop("runtimes")


@pytest.mark.parametrize("start", ["no file", "debian", "default", "systemd", "imports", "shipped"])
def test_containerd_gains_the_runtime_and_keeps_the_rest(cordon, containerd, bin_folder, start):
    default = run(containerd, "config", "default").stdout
    systemd = default.replace("SystemdCgroup = false", "SystemdCgroup = true")
    texts = {"debian": DEBIAN_TOML, "default": default, "systemd": systemd,
             "imports": default.replace("imports = []", 'imports = ["/etc/containerd/conf.d/*.toml"]'),
             "shipped": (programs.CHECKOUT / "config/containerd/config-1.x.toml").read_text()}
    if start in texts:
        write(CONTAINERD_TOML, texts[start])
    write(CONTAINERD_TOML.with_name("conf.d") / "site.toml", systemd)
    before, runtimes_before = effective_settings(containerd)

    cordon("install", "containerd")
    after, runtimes = effective_settings(containerd)
    assert after == before
    assert sorted(runtimes) == ["cordon", "runc"]
    assert runtimes["runc"]["runtime_type"] == runtimes["cordon"]["runtime_type"]
    assert runtimes["cordon"]["pod_annotations"] == ["dev.cordon.*"]
    assert runtimes["cordon"]["options"] == {"BinaryName": f"{bin_folder}/cordon-runtime",
                                             "SystemdCgroup": start in ("systemd", "imports", "shipped")}

    cordon("uninstall", "containerd")
    runtimes_before.pop("cordon", None)
    assert effective_settings(containerd) == (before, runtimes_before)
