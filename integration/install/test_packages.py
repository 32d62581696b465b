"""The .deb, the tarball and `cmake --install`, each used from outside the checkout."""

import os
import re
from functools import partial

import pytest

from testbed import debian, probes, programs
from testbed.daemons import import_image
from testbed.engine import Engine
from testbed.fixtures import new_folder
from testbed.process import run, wait_for, write
from testbed.runtime import Runtime
from testbed.terminal import Terminal

BUILD = programs.RUNTIME.parent
FILES = """bin/cordon bin/cordon-runtime libexec/cordon/cordon-systemd-helper share/man/man1/cordon.1.gz
    share/man/man1/cordon-runtime.1.gz share/cordon/host-policy.schema.json share/cordon/kubernetes/runtime-class.yaml
    share/doc/cordon/LICENSE-MIT share/doc/cordon/docs/install.md share/doc/cordon/third-party/LGPL-2.1
    share/doc/cordon/third-party/libc6-dev.copyright share/doc/cordon/third-party/libseccomp-dev.copyright""".split()


@pytest.fixture(scope="module")
def packages():
    folder = new_folder("packages")
    run("sh", "-c", 'umask 077; cpack --config "$0" -B "$1"', BUILD / "CPackConfig.cmake", folder, timeout=300)
    (BUILD / "install_manifest.txt").unlink(missing_ok=True)  # it would be root's
    return folder


@pytest.fixture(scope="module")
def prefix(packages):
    folder = new_folder("prefix")
    run("tar", "-C", folder, "--strip-components=1", "-xf", *packages.glob("*.tar.gz"))
    return folder


def missing_from(prefix):
    return [name for name in FILES if not (prefix / name).is_file()]


def commands_and_flags(program):
    listing = run(program, "--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return {command: re.findall(r"^ +(?:-., +)?(--[a-z0-9-]+)", run(program, command, "--help").stdout, re.MULTILINE)
            for command in re.findall(r"^  ([a-z-]+)", listing, re.MULTILINE)}


def test_the_tarball_is_complete_and_names_the_sources_of_its_libraries(prefix):
    assert missing_from(prefix) == []
    assert run("find", prefix, "!", "-perm", "-o=r").stdout == ""
    assert re.search(r"^  glibc \d.*^  libseccomp \d", (prefix / "share/doc/cordon/copyright").read_text(), re.M | re.S)


def test_the_tarballs_programs_need_no_library(prefix):
    for name in ("cordon", "cordon-runtime"):
        assert "version" in run("chroot", prefix, f"/bin/{name}", "--version").stdout
    assert run("chroot", prefix, "/libexec/cordon/cordon-systemd-helper", check=False).status == 127


@pytest.mark.parametrize("name", ["cordon", "cordon-runtime"])
def test_the_man_page_has_every_command_and_flag(prefix, name):
    page = run("man", "--warnings", "--local-file", prefix / f"share/man/man1/{name}.1.gz",
               env={"MANWIDTH": "200", "LC_ALL": "C"})
    assert page.stderr == ""
    sections = {part.split()[0]: part for part in page.stdout.split(f"\n   {name} ")[1:]}
    for command, flags in commands_and_flags(prefix / "bin" / name).items():
        assert [flag for flag in flags if flag not in sections[command]] == []


def complete_in_bash(prefix, line):
    name, *_ = typed = line.split(" ")
    return run("bash", "-c", f'. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _{name.replace("-", "_")}; '
               'echo "${COMPREPLY[*]}"', prefix / "share/bash-completion/completions" / name, *typed).stdout.split()


def complete_in_fish(prefix, line):
    script = prefix / f"share/fish/vendor_completions.d/{line.split()[0]}.fish"
    rows = run("fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2]", script, line,
               env={"HOME": str(prefix), "PATH": f"{prefix}/bin:{os.environ['PATH']}"}).stdout
    return [row.split("\t")[0] for row in rows.splitlines()]


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_fish])
def test_the_shell_completes_every_command_and_flag(prefix, complete):
    for name in ("cordon", "cordon-runtime"):
        table = commands_and_flags(prefix / "bin" / name)
        assert set(complete(prefix, f"{name} ")) == set(table)
        for command, flags in table.items():
            assert set(complete(prefix, f"{name} {command} --")) - {"--help"} == set(flags)
    assert complete(prefix, "cordon install --dry-run c") == ["containerd", "crio"]
    assert complete(prefix, "cordon-runtime --root /run cre") == ["create"]


def test_zsh_completes_commands_flags_and_engines(prefix, workdir):
    write(workdir / ".zshrc", f"fpath=({prefix}/share/zsh/site-functions $fpath); autoload compinit; compinit -u\n"
                              'cordon cordon-runtime() { echo "ran <$*>" }; PS1="ready> "')
    with Terminal("env", f"ZDOTDIR={workdir}", "TERM=xterm", "zsh", "-i") as terminal:
        terminal.expect("ready>")
        terminal.type("cordon unin\t--dry\tpod\t\n")
        terminal.expect("ran <uninstall --dry-run podman>")
        terminal.type("cordon-runtime --root /run dele\t--for\t\n")
        terminal.expect("ran <--root /run delete --force>")


@pytest.mark.long
@pytest.mark.parametrize("release", debian.SUITES)
def test_the_deb_gives_a_fresh_machine_hardened_containers(packages, busybox_archive, release):
    with debian.boot(release, new_folder("guest"), files={}, with_programs=False) as machine:
        machine.execute("dpkg", "--install", machine.put(next(packages.glob("*.deb"))))
        docker = Engine("docker", ["docker"], machine.execute)
        import_image(docker, machine.put(busybox_archive))
        assert docker.shell("true").status == 125

        advice = machine.run("cordon install docker").stdout
        machine.run(re.search(r"Reload: +sudo (.*)", advice)[1])
        wait_for(lambda: "cordon" in docker.call("info").stdout, "the reload")
        assert docker.control.shell(probes.CONFINEMENT, "--privileged").checked().stdout != probes.CONFINED
        assert docker.shell(probes.CONFINEMENT, "--privileged").checked().stdout == probes.CONFINED

        machine.run("cordon install podman --rootless", user=debian.USER)
        podman = Engine("rootless", ["podman"], partial(machine.execute, user=debian.USER))
        import_image(podman, machine.put(busybox_archive))
        assert podman.shell(probes.CONFINEMENT).checked().stdout == probes.CONFINED

        machine.run("cordon uninstall docker && systemctl restart docker && dpkg --purge cordon")
        assert "cordon" not in docker.call("info").stdout
        assert machine.run("find /usr -xdev -name '*cordon*'").stdout == ""


@pytest.mark.long
def test_a_clone_builds_installs_and_runs(workdir, bundle):
    source, build, prefix = (workdir / name for name in ("source", "source/build", "prefix"))
    run("git", "clone", "--upload-pack=git -c safe.directory='*' upload-pack", programs.CHECKOUT.as_uri(), source)
    run("cmake", "-S", source, "-B", build, "-G", "Ninja")
    run("cmake", "--build", build, "--parallel", os.cpu_count(), timeout=3600)
    run("cmake", "--install", build, "--prefix", prefix)
    run("rm", "-r", source)
    assert missing_from(prefix) == []
    runtime = Runtime(prefix / "bin/cordon-runtime", workdir)
    assert runtime.run(bundle.shell(probes.CONFINEMENT)).checked().stdout == probes.CONFINED
