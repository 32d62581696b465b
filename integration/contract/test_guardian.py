"""The guardian: a good init, small, and out of the workload's reach."""

import os
import signal
from pathlib import Path

import pytest

from contract.support import (CAPABILITY_NAMES, IDLE, MIB, add_hook, answers, contained_processes, everywhere, members,
                              once, started, status_of)
from testbed import cgroups, probes
from testbed.process import wait_for, write

BIG_ENVIRONMENT = {f"BIG{number}": "x" * 65536 for number in range(16)}


def private_kib(pid):
    return int(status_of(pid, "RssAnon"))


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 42", 42), ("kill -TERM $$", 143)])
def test_the_status_is_the_workloads_own(runtime, bundle, script, status):
    result = runtime.run(bundle.shell(script))
    assert (result.status, result.output) == (status, "")


@pytest.mark.parametrize("command, status", [("/etc/passwd", 126), ("no-such-program", 127)])
def test_a_command_that_cannot_run_gives_126_or_127(runtime, bundle, command, status):
    result = runtime.run(bundle.command(command))
    assert result.status == status and command in result.stderr


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "USR1", "WINCH"])
def test_signals_are_forwarded(runtime, bundle, name):
    container = started(runtime, bundle, probes.STOPPABLE.replace("TERM", name))
    os.kill(container.pid, signal.Signals[f"SIG{name}"])
    assert container.wait() == 7


def test_orphans_are_reaped(runtime, runc, bundle):
    bundle.limit(pids={"limit": 30})
    # As under `sleep`, nothing in the workload waits for an orphan.
    script = "for i in $(seq 40); do (true &) || exit; usleep 2000; done; echo all forked"
    for which, expected in ((runtime, "all forked\n"), (runc, "")):
        container = started(which, bundle)
        assert container.exec(script).stdout == expected
        container.delete("--force")


def test_the_rest_ends_with_the_first_process(runtime, runc, greedy):
    script = "setsid sleep 600 & echo ready; exit 3"
    container = started(runtime, greedy, script)
    assert container.wait() == 3
    assert contained_processes() == []
    container.delete()
    control = started(runc, greedy, script)
    assert control.wait() == 3
    assert any((folder / "cgroup.procs").read_text() for folder in cgroups.existing(greedy.linux["cgroupsPath"]))


def test_everything_ends_with_the_guardian(runtime, greedy):
    container = started(runtime, greedy, "setsid sleep 600 & echo ready; exec sleep 600")
    assert len(contained_processes()) == 3
    os.kill(container.pid, signal.SIGKILL)
    assert container.wait() == 137
    assert contained_processes() == []


@pytest.mark.parametrize("whose", ["workload", "runtime"])
def test_its_private_memory_is_under_512_kib(runtime, bundle, whose):
    bundle.seccomp().process["env"] += [f"{name}={value}" for name, value in BIG_ENVIRONMENT.items()]
    inherited = BIG_ENVIRONMENT if whose == "runtime" else {}
    container = runtime.create(bundle.shell(IDLE), env={**os.environ, **inherited})
    container.start()
    container.wait_for_output("ready")
    (workload,) = set(members(container.pid)) - {container.pid}
    assert private_kib(container.pid) < 512
    wait_for(lambda: private_kib(workload) > 1024, "the same measure to show the workload's environment")


def test_true_runs_under_a_2_mib_limit(runtime, bundle):
    result = runtime.run(bundle.seccomp().limit(memory={"limit": 2 * MIB}).command("true"))
    assert (result.status, result.output) == (0, "")
    assert runtime.run(bundle.shell("dd if=/dev/zero of=/dev/null bs=2M count=1")).status == 124


@pytest.mark.parametrize("uid", [0, 1000])
def test_the_workload_cannot_meddle_with_it(runtime, greedy, uid):
    greedy.user(uid)
    attempts = answers(everywhere(runtime, greedy, "probe meddle 1"))
    assert len(attempts) == 7 and set(attempts.values()) <= {"EPERM", "EACCES"}, attempts
    # Its own child is fair game, even under Yama. It must have started, or the lowered rlimit would stop it.
    own_child = "(: >/tmp/up; exec sleep 600) & until [ -e /tmp/up ]; do :; done; exec probe meddle $!"
    assert answers(once(runtime, greedy, own_child)) == dict.fromkeys(attempts, "ok")


def test_its_entries_in_proc_are_out_of_reach(runtime, runc, greedy):
    entries = "exe mem environ cmdline fd root/etc cwd ns/net net/dev net/tcp oom_score_adj".split()
    script = "probe open-read " + " ".join(f"/proc/1/{entry}" for entry in entries)
    assert set(answers(everywhere(runtime, greedy, script)).values()) == {"ENOENT"}
    greedy.linux["namespaces"].append({"type": "pid"})
    assert set(answers(once(runc, greedy, script)).values()) == {"ok"}


def test_it_holds_no_folder_and_no_capability_but_kill(runtime, greedy):
    pid = started(runtime, greedy).pid
    descriptors = list(Path(f"/proc/{pid}/fd").iterdir())
    assert descriptors and not any(descriptor.is_dir() for descriptor in descriptors)
    assert int(status_of(pid, "CapPrm"), 16) == 1 << CAPABILITY_NAMES.index("CAP_KILL")
    assert status_of(pid, "Seccomp") == "2"
    assert Path(f"/proc/{pid}/root/bin/probe").exists() and Path(f"/proc/{pid}/cwd/bin/probe").exists()


def test_the_runtime_cannot_be_run_through_proc_self_exe(runtime, runc, greedy):
    write(greedy.rootfs / "bin/trojan", "#!/proc/self/exe --version\n", 0o755)
    version = runtime.call("--version").stdout.splitlines()[0]
    for command in (["trojan"], ["/proc/self/exe", "--version"]):
        first = runtime.run(greedy.command(*command))
        container = started(runtime, greedy)
        joined = runtime.call("exec", container.id, *command, check=False)
        container.delete("--force")
        assert first.status != 0 and joined.status != 0 and version not in first.output + joined.output
    # runc is linked dynamically, so its copy needs the host's libraries.
    for folder in filter(os.path.exists, ("/lib", "/lib64")):
        greedy.bind(folder, folder, "ro")
    greedy.bind("/usr/lib", "/usr/lib", "ro")
    assert "runc version" in runc.run(greedy.command("trojan")).stdout


def test_the_runtime_is_never_in_sight_during_an_exec(runtime, greedy):
    watch = "echo ready; while [ ! -e /tmp/enough ]; do for p in /proc/[0-9]*; do readlink $p/exe; done; done"
    container = started(runtime, greedy, watch)
    container.exec("probe fill-pids 0 >/dev/null 2>&1 &").checked()
    for _ in range(10):
        container.exec("true").checked()
    container.wait_for_output("/bin/probe")
    container.exec("touch /tmp/enough")
    container.wait()
    assert set(container.stdout.split()) == {"ready", "/bin/busybox", "/bin/probe"}


def test_it_maps_only_its_program_and_that_is_read_only(runtime, bundle):
    def mapped_files(pid):
        inodes = {line.split()[4] for line in Path(f"/proc/{pid}/maps").read_text().splitlines()}
        return inodes - {"0"}

    pid = runtime.create(bundle).pid
    assert mapped_files(pid) == {str(runtime.program.stat().st_ino)} and len(mapped_files("self")) > 1
    assert os.statvfs(f"/proc/{pid}/exe").f_flag & os.ST_RDONLY


def test_a_start_container_hook_cannot_look_into_the_runtime(runtime, runc, greedy, workdir):
    add_hook(greedy.bind(workdir, "/work"), "startContainer", "probe open-read /proc/$PPID/mem >/work/seen")
    for which, expected in ((runtime, {"ENOENT", "EPERM"}), (runc, {"ok"})):
        which.run(greedy).checked()
        assert (workdir / "seen").read_text().split()[1] in expected
