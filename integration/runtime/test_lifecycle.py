"""create, start, run, kill, delete, pause and resume."""

import json
import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from testbed import isolation
from testbed.process import TIMEOUT, wait_for, write


def test_each_step_is_silent_and_shows_in_the_state(runtime, bundle, leftovers, validate):
    bundle.config["annotations"]["note"] = 'a "b"\n'
    container = runtime.create(bundle.shell("echo started; exec sleep 100"))
    state = container.state()
    validate(state, "state-schema.json")
    assert (state["status"], state["pid"], state["owner"]) == ("created", container.pid, "root")
    assert (state["bundle"], state["rootfs"]) == (str(bundle.path), str(bundle.rootfs))
    assert state["annotations"] == bundle.config["annotations"]
    assert container.pid_file.read_text().isdigit()
    assert container.stdout == ""

    assert container.start().output == ""
    container.wait_for_output("started")
    assert container.state()["status"] == "running"
    assert container.kill().output == ""
    assert container.wait() == 128 + signal.SIGTERM
    state = container.state()
    validate(state, "state-schema.json")
    assert (state["status"], state["pid"]) == ("stopped", 0)
    assert leftovers(bundle)
    assert container.delete().output == ""
    assert (container.stderr, leftovers(bundle)) == ("", [])


def test_run_passes_stdio_and_the_status(runtime, bundle, leftovers):
    result = runtime.run(bundle.seccomp().shell("cat; echo err >&2; exit 7"), "--no-new-keyring", stdin="in")
    assert (result.status, result.stdout, result.stderr) == (7, "in", "err\n")
    assert leftovers(bundle) == []


def test_the_bundle_may_be_relative_or_the_current_folder(runtime, bundle):
    bundle.command("echo", "ran").save()
    assert runtime.call("run", runtime.new_id(), cwd=bundle.path).stdout == "ran\n"
    assert runtime.call("run", "-b", bundle.path.name, runtime.new_id(), cwd=bundle.path.parent).stdout == "ran\n"


def test_run_keep_leaves_a_stopped_container(runtime, bundle):
    assert runtime.run(bundle, "--keep").status == 0
    assert [each["status"] for each in json.loads(runtime.call("list", "-f", "json").stdout)] == ["stopped"]


def test_run_detach_returns_while_it_runs(runtime, bundle):
    name = runtime.new_id()
    argv = runtime.argv("run", "-d", f"--bundle={bundle.command('sleep', '100').save()}", name)
    subprocess.run(argv, stdout=subprocess.DEVNULL, check=True, timeout=TIMEOUT)
    assert json.loads(runtime.call("state", name).stdout)["status"] == "running"


def test_run_forwards_a_signal_and_cleans_up(runtime, bundle, leftovers):
    bundle.shell("trap 'exit 9' TERM; echo ready; sleep 30 & wait")
    with subprocess.Popen(runtime.argv("run", "-b", bundle.save(), runtime.new_id()), stdout=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"ready\n"
        run.terminate()
        assert run.wait(TIMEOUT) == 9
    assert leftovers(bundle) == []


def test_an_id_can_be_used_again(runtime, bundle):
    name = runtime.new_id()
    assert [runtime.call("run", "-b", bundle.command("echo", word).save(), name).stdout for word in "ab"] == [
        "a\n", "b\n"]


@pytest.mark.parametrize("options, expected", [((), {"first"}), (("--all",), {"first", "second"})])
def test_kill_reaches_the_first_process_or_all(runtime, bundle, options, expected):
    loop = "while :; do sleep 0.02; done 2>/dev/null"
    container = runtime.start(bundle.shell(
        f"(trap 'echo second' USR1; trap exit USR2; echo one; {loop}) & "
        f"trap 'echo first' USR1; trap 'kill -USR2 $!; wait; exit' TERM; echo two; {loop}"))
    container.wait_for_output("one")
    container.wait_for_output("two")
    container.kill("SIGUSR1", *options)
    for word in expected:
        container.wait_for_output(word)
    container.kill()
    container.wait()
    assert sorted(container.stdout.split()) == sorted({"one", "two", *expected})


@pytest.mark.parametrize("steps", [[], ["start"], ["start", "pause"]], ids=["created", "running", "paused"])
@pytest.mark.parametrize("ending", ["kill", "delete"])
def test_a_container_can_be_ended_in_any_state(runtime, bundle, leftovers, steps, ending):
    container = runtime.create(bundle.command("sleep", "100"))
    for verb in steps:
        runtime.call(verb, container.id)
    if ending == "kill":
        container.kill(9)
        assert container.wait() == 128 + signal.SIGKILL
        container.delete()
    else:
        container.delete("--force")
        assert container.wait() == 128 + signal.SIGKILL
    assert leftovers(bundle) == []


def test_deleting_a_created_container_never_runs_it(runtime, bundle, leftovers):
    container = runtime.create(bundle.command("echo", "ran"))
    container.delete()
    assert (container.stdout, leftovers(bundle)) == ("", [])


def test_pause_stops_the_work_until_resume(runtime, bundle):
    container = runtime.start(bundle.shell("while :; do echo .; sleep 0.01; done"))
    container.wait_for_output(".")
    runtime.call("pause", container.id)
    written = container.stdout
    assert container.state()["status"] == "paused"
    with pytest.raises(AssertionError, match="in vain"):
        wait_for(lambda: container.stdout != written, "output", timeout=0.2)
    runtime.call("resume", container.id)
    wait_for(lambda: container.stdout != written, "output")
    assert container.state()["status"] == "running"


def test_preserved_descriptors_reach_the_process_and_no_others(runtime, bundle, workdir):
    files = [write(workdir / name, name) for name in ("three", "four")]
    argv = runtime.argv("run", "-b", bundle.shell("cat <&3; cat <&4").save())

    def output(count):
        return subprocess.run(["sh", "-c", f'exec "$@" 3<{files[0]} 4<{files[1]}', "sh", *argv, "--preserve-fds", count,
                               runtime.new_id()], capture_output=True, timeout=TIMEOUT).stdout

    assert (output("2"), output("1"), output("0")) == (b"threefour", b"three", b"")


@pytest.mark.parametrize("redirection", ["3</", "3<&0 </dev/null", "3<&-"], ids=["folder", "socket", "closed"])
def test_other_preserved_descriptors_are_refused(runtime, bundle, leftovers, redirection):
    argv = runtime.argv("run", "-b", bundle.save(), "--preserve-fds=1", runtime.new_id())
    with socket.socket(socket.AF_UNIX) as unconnected:
        done = subprocess.run(["sh", "-c", f'exec "$@" {redirection}', "sh", *argv], stdin=unconnected,
                              capture_output=True, text=True, timeout=TIMEOUT)
    assert (done.returncode, leftovers(bundle)) == (125, [])
    assert "descriptor 3" in done.stderr


def test_the_pidfd_socket_receives_the_guardian(runtime, bundle, workdir):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(workdir / "socket"))
        listener.listen()
        container = runtime.create(bundle, "--pidfd-socket", workdir / "socket")
        with listener.accept()[0] as connection:
            _, (pidfd,), _, _ = socket.recv_fds(connection, 100, 1)
    assert f"Pid:\t{container.pid}\n" in Path(f"/proc/self/fdinfo/{pidfd}").read_text()
    os.close(pidfd)


def test_a_caller_that_ignores_sigchld_gets_the_status(runtime, bundle):
    argv = runtime.argv("run", "-b", bundle.shell("exit 7").save(), runtime.new_id())
    assert subprocess.call(argv, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN), timeout=TIMEOUT) == 7


def test_a_killed_run_takes_its_container_along(runtime, bundle, leftovers):
    name, pid_file = runtime.new_id(), runtime.folder / "pid"
    argv = runtime.argv("run", "-b", bundle.shell("echo ready; sleep 100").save(), "--pid-file", pid_file, name)
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"ready\n"
        run.kill()
    assert isolation.wait_for_orphan(int(pid_file.read_text()), 10) != 0
    runtime.call("delete", name)
    assert leftovers(bundle) == []
