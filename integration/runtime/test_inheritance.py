"""The state that the runtime is called in does not reach the workload, and the caller's files stay as they were."""

import os
import shutil
import signal
import stat
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from testbed import programs
from testbed.mounts import tmpfs_at
from testbed.probes import masks
from testbed.process import TIMEOUT, Daemon, run
from testbed.terminal import Terminal


@pytest.fixture(params=["run", "exec"])
def command(request, runtime, bundle):
    """Gives the command line that runs a script in a container."""
    def argv(script):
        if request.param == "exec":
            return runtime.argv("exec", request.getfixturevalue("running").id, "sh", "-c", script)
        return runtime.argv("run", "-b", bundle.shell(script).save(), runtime.new_id())
    return argv


def test_no_signal_stays_ignored_or_blocked(command):
    def ignore_and_block():
        for number in (signal.SIGPIPE, signal.SIGHUP, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    def seen_by(argv):
        return masks(subprocess.check_output(argv, preexec_fn=ignore_and_block, timeout=TIMEOUT, text=True))

    grep = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    assert seen_by(command(f"exec {' '.join(map(repr, grep))}")) == [0, 0]
    assert all(seen_by(grep))


def test_the_status_is_never_another_childs(command):
    script = "( (exit 8) & ); sleep 0.05; exit 7"
    assert run("sh", "-c", '(sleep 0.02; exit 9) & exec "$@"', "sh", *command(script), check=False).status == 7


def test_closed_stdio_becomes_the_null_device(command, bundle, workdir):
    script = "kinds=$(stat -L -c %t:%T /proc/$$/fd/[012]); echo $kinds >/work/seen"
    bundle.bind(workdir, "/work")
    run("sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh", *command(script))
    assert (workdir / "seen").read_text() == "1:3 1:3 1:3\n"


def test_no_capability_of_the_callers_is_inherited(command):
    holding = ["setpriv", "--inh-caps=+chown", "--ambient-caps=+chown"]
    script = "exec grep ^Cap /proc/self/status"
    assert masks(run(*holding, *command(script)).stdout) == [0] * 5
    assert all(masks(run(*holding, "sh", "-c", script).stdout))


@pytest.fixture
def namespace_that_keeps_groups(bundle):
    """Makes the bundle join a user namespace in which setgroups is denied."""
    with closing(Daemon("unshare", "--map-root-user", "sleep", "600", log=bundle.path / "log")) as holder:
        folder = Path(f"/proc/{holder.process.pid}")
        holder.wait_until(lambda: (folder / "comm").read_text() == "sleep\n", "the user namespace")
        bundle.linux["namespaces"].append({"type": "user", "path": f"{folder}/ns/user"})
        yield folder / "ns/user"


def test_no_group_is_carried_into_a_user_namespace(namespace_that_keeps_groups, command):
    in_a_group, script = ["setpriv", "--groups=77"], "grep Groups: /proc/self/status"
    assert run(*in_a_group, *command(script)).stdout.split() == ["Groups:"]
    joined = ["nsenter", "--preserve-credentials", f"--user={namespace_that_keeps_groups}"]
    assert run(*in_a_group, *joined, "sh", "-c", script).stdout.split() == ["Groups:", "65534"]


def test_the_callers_terminal_does_not_control_the_workload(command):
    script = "echo terminal $(cut -d' ' -f7 /proc/self/stat)."
    with Terminal(*command(script)) as contained, Terminal("sh", "-c", script) as control:
        assert (contained.finish(), control.finish()) == (0, 0)
        assert contained.output == "terminal 0.\n" != control.output


def test_only_a_pipe_is_given_to_the_workloads_user(command, bundle, workdir):
    bundle.user(1000)
    os.mkfifo(workdir / "fifo")
    reader, writer = os.pipe()
    with open(workdir / "fifo", "r+b", buffering=0) as fifo, open(workdir / "file", "wb") as file, open(writer) as pipe:
        subprocess.check_call(command("true"), stdin=fifo, stdout=file, stderr=pipe, timeout=TIMEOUT)
        assert [os.fstat(each.fileno()).st_uid for each in (fifo, file, pipe)] == [0, 0, 1000]
    os.close(reader)


def test_the_callers_null_device_keeps_its_mode(command, workdir):
    device = workdir / "null"
    os.mknod(device, stat.S_IFCHR | 0o644, os.makedev(1, 3))

    def mode_after(argv):
        with open(device, "rb") as null:
            subprocess.run(argv, stdin=null, capture_output=True, timeout=TIMEOUT)
        return stat.S_IMODE(device.stat().st_mode)

    script = "chmod 600 /proc/self/fd/0"
    assert mode_after(command(script)) == 0o644
    assert mode_after(["sh", "-c", script]) == 0o600


@pytest.mark.parametrize("program", [programs.RUNTIME, programs.CORDON], ids=lambda path: path.name)
def test_a_set_uid_copy_refuses_to_run(program, workdir):
    with tmpfs_at(workdir, "suid,mode=755"):
        copy = Path(shutil.copy(program, workdir))
        shutil.chown(copy, 65534)
        run(copy, "--version")
        copy.chmod(0o4755)
        result = run(copy, "--version", check=False)
    assert result.status != 0 and result.stdout == "" and "refusing to run set-uid" in result.stderr
