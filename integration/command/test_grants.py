"""What the command sees: the defaults, policies, presets and the network."""

import json
import os
import socket
from pathlib import Path

import pytest

from testbed.process import run, unique, write
from testbed.programs import CHECKOUT

GIT = "git -c user.name=test -c user.email=test@localhost"


def test_the_current_folder_is_writable_and_the_system_is_not(cordon):
    cordon.shell("echo made >file && touch /tmp/x /var/tmp/x /dev/shm/x ~/x && echo a | awk 1").checked()
    assert (cordon.folder / "file").read_text() == "made\n"
    assert not (cordon.folder.parent / "x").exists()
    assert "Read-only" in cordon("touch", "/usr/probe").stderr


def test_it_sees_no_home_and_no_secret(cordon, home):
    assert cordon.shell("ls -A ~").stdout == "project\n"
    assert cordon.shell("cat ~/secret", "--ro", "~/secret").stdout == "hidden\n"
    path = write(Path("/etc") / unique("token"), "hidden\n")
    assert cordon("cat", path).status == 1 and cordon("test", "-e", "/etc/shadow").status == 1
    assert cordon("--ro", "/etc", "cat", path).stdout == "hidden\n"
    path.unlink()


def test_root_sees_only_the_public_files_of_a_shown_folder(cordon):
    key = write(Path("/etc/ld.so.conf.d") / unique("key"), "hidden\n", mode=0o600)
    assert cordon("cat", key).stdout == ""
    key.chmod(0o644)
    assert cordon("cat", key).stdout == "hidden\n"
    key.unlink()


def test_the_environment(cordon):
    line, env = 'echo "$TOKEN,$LANG,$A"', {"TOKEN": "t", "LANG": "C"}
    assert cordon.shell(line, env=env).stdout == ",C,\n"
    assert cordon.shell(line, "--env", "TOKEN", "--unset-env", "LANG", "--env=A=b=c", env=env).stdout == "t,,b=c\n"


def test_the_root_and_the_home_folder_need_an_explicit_grant(cordon, home):
    for folder in Path("/"), home, home.parent, Path("/etc"):
        result = cordon("true", cwd=folder)
        assert result.status == 2 and "--rw" in result.stderr
    assert cordon("--rw", ".", "cat", "secret", cwd=home).stdout == "hidden\n"
    assert cordon("--rw", "project", "ls", cwd=home).stdout == "project\n"


def test_git_reads_but_cannot_write(cordon, home):
    run("sh", "-c", f"git init -q && mkdir sub && touch sub/f && git add . && {GIT} commit -qm first"
        " && git worktree add -q ../linked")
    log = "git status --short && git log --format=%s"
    assert cordon.shell(log).stdout == "first\n"
    assert "Read-only" in cordon.shell("echo x >.git/hooks/pre-commit").stderr
    for folder, option in (cordon.folder / "sub", "--show-toplevel"), (home / "linked", "--git-common-dir"):
        assert cordon.shell(log, cwd=folder).status != 0
        grant = run("git", "rev-parse", option, cwd=folder).stdout.strip()
        assert cordon.shell(f"{log} && touch new", "--ro", grant, cwd=folder).checked().stdout == "first\n"


def test_a_policy_grants_only_what_it_lists(cordon):
    system = [path for path in ("/usr", "/bin", "/lib", "/lib64", "/proc") if os.path.exists(path)]
    policy = cordon.policy(read_only_paths=system)
    result = cordon.shell(f"pwd; echo $TERM; ls /etc; ls {cordon.folder}", *policy, env={"TERM": "x"})
    assert result.stdout == "/\n\nhosts\n"
    assert cordon.shell("pwd; touch f", *policy, "--rw", ".").checked().stdout == f"{cordon.folder}\n"
    assert "--add system" in cordon(*cordon.policy(), "true").stderr


def test_policies_merge(cordon, home):
    first = cordon.policy(presets=["system"], env={"A": "1", "B": "1"}, working_dir="/usr", tmpfs_paths=["/cache"])
    second = cordon.policy(read_only_paths=["~/secret"], env={"A": "2"}, working_dir="/cache")
    result = cordon.shell(f"echo $A$B $PWD >f; cat f {home}/secret", *first, *second)
    assert result.stdout == "21 /cache\nhidden\n"


def test_the_example_runs_and_a_misspelt_key_does_not(cordon):
    assert cordon("--policy", CHECKOUT / "config/run-policy.example.json", "--shell", "echo $CI|cat").stdout == "true\n"
    result = cordon(*cordon.policy(allow_netwrok=True), "true")
    assert result.status == 2 and '"allow_network"' in result.stderr


def test_a_policy_from_a_pipe_or_a_memfd(cordon):
    text = json.dumps({"presets": ["system"], "env": {"A": "1"}}).encode()
    (reader, writer), memory = os.pipe(), os.memfd_create("policy")
    os.write(writer, text)
    os.write(memory, text)
    os.close(writer)
    for fd in reader, memory:
        assert cordon.shell(f"echo $A; ls /dev/fd/{fd}", "--policy", f"/dev/fd/{fd}", pass_fds=[fd]).stdout == "1\n"
        os.close(fd)


def test_the_deeper_grant_wins(cordon):
    write(cordon.folder / "in/file", "kept")
    assert "Read-only" in cordon("--ro", "in", "touch", "in/new").stderr
    assert "Read-only" in cordon("--ro", ".", "touch", "new").stderr
    cordon("--ro", ".", "--rw", "in", "touch", "in/new").checked()
    assert cordon("--tmpfs", "in", "--workdir", "in", "ls").checked().stdout == ""
    assert "--ro" in cordon("--workdir", "/var/lib", "true").stderr


def test_a_link_that_a_run_left_does_not_widen_a_grant(cordon, home):
    cordon("ln", "-s", home, "out").checked()
    result = cordon("--rw", "out", "cat", "out/secret")
    assert (result.status, result.stdout) == (2, "")
    assert cordon("--rw", home, "cat", "out/secret").stdout == "hidden\n"


def test_a_missing_command_names_its_grant(cordon, home):
    for tool, grant in (".cargo/bin/tool", ["--add", "rust"]), ("bin/tool", ["--ro", f"{home}/bin/tool"]):
        path = write(home / tool, "#!/bin/sh\necho ran\n", mode=0o755)
        env = {"PATH": f"{path.parent}:/usr/bin"}
        result = cordon("tool", env=env)
        assert result.status == 127 and " ".join(grant) in result.stderr.replace('"', "")
        assert cordon(*grant, "tool", env=env).stdout == "ran\n"
    result = cordon(write(cordon.folder / "script", f"#!{path}\n", mode=0o755))
    assert result.status == 127 and f'--ro "{path}"' in result.stderr


@pytest.mark.parametrize("preset, shown", [
    ("rust", ".cargo/registry/x"), ("python", ".pyenv/x"), ("ruby", ".gem/ruby/x"), ("node", ".nvm/versions/x"),
    ("brew", "brew/Cellar/x")])
def test_a_preset_shows_its_tools_and_no_credentials(cordon, home, preset, shown):
    files = [write(home / name, name) for name in (shown, ".cargo/credentials.toml", ".gem/credentials", ".npmrc")]
    env = {"HOMEBREW_PREFIX": f"{home}/brew"}
    assert cordon("cat", *files, env=env).stdout == ""
    assert cordon("--add", preset, "cat", *files, env=env).stdout == shown


@pytest.mark.parametrize("name, library", [("python", "python3.99/os.py"), ("ruby", "ruby/9.9.0/erb.rb")])
def test_an_interpreter_brings_its_installation(cordon, home, name, library):
    prefix = home / "installed"
    write(prefix / "lib" / library, "library\n")
    write(prefix / "share/secret", "hidden\n")
    program = write(prefix / "bin" / name, f"#!/bin/sh\ncat {prefix}/lib/{library} {prefix}/share/secret\n", mode=0o755)
    assert cordon(f"--{name}", program, name).stdout == "library\n"
    assert f"--{name} " in cordon(program).stderr


def test_a_virtual_environment(cordon, home):
    run("/usr/bin/python3", "-m", "venv", "--without-pip", home / "venv")
    for grant in ("--python-venv", home / "venv"), ("--python", home / "venv/bin/python"):
        assert cordon(*grant, "python", "-c", "import sys; print(sys.prefix)").stdout == f"{home}/venv\n"


def test_a_forged_virtual_environment_shows_nothing(cordon, home):
    write(home / "bin/secret", "hidden\n")
    write(cordon.folder / "venv/pyvenv.cfg", f"home = {home}/bin\n")
    result = cordon("--python-venv", "venv", "cat", home / "bin/secret")
    assert (result.status, result.stdout) == (2, "")


def connect(cordon, family, address, *flags):
    return cordon(*flags, "python3", "-c", f"import socket as s; s.socket(s.{family}).connect({address!r})").status


def test_the_network_is_there_only_when_allowed(cordon):
    ports = Path("/proc/sys/net/ipv4/ip_unprivileged_port_start")
    before = ports.read_text()
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert connect(cordon, "AF_INET", server.getsockname()) == 1
        assert connect(cordon, "AF_INET", server.getsockname(), "--allow-network") == 0
    assert ports.read_text() == before


def test_names_and_certificates_come_with_the_network(cordon):
    line = ("cat /etc/resolv.conf; getent hosts localhost | wc -l;"
            "python3 -c 'import ssl; print(len(ssl.create_default_context().get_ca_certs()))'")
    host = run("env", "-i", "PATH=/usr/bin", "sh", "-c", line).stdout
    assert cordon.shell(line, "--allow-network").stdout == host != cordon.shell(line).stdout


def test_the_hosts_abstract_sockets_stay_out_of_reach(cordon):
    landlock = int(run("python3", "-c", "import ctypes; print(ctypes.CDLL(None).syscall(444, 0, 0, 1))").stdout)
    name = "\0" + unique("cordon")
    with socket.create_server(name, family=socket.AF_UNIX), socket.socket(socket.AF_UNIX) as control:
        control.connect(name)
        assert connect(cordon, "AF_UNIX", name, "--allow-network") == (1 if landlock >= 6 else 0)
