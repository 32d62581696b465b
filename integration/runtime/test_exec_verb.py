"""exec and its flags."""

import json
import subprocess

from testbed import isolation
from testbed.process import TIMEOUT, write


def test_exec_passes_stdio_and_the_status(running):
    result = running.exec("cat; echo $HOSTNAME >&2; exit 7", stdin="in")
    assert (result.status, result.stdout, result.stderr) == (7, "in", "box\n")
    assert running.exec("kill -9 $$").status == 137


def test_flags_describe_the_process(running):
    result = running.exec("echo $A $HOSTNAME $PWD $(id -u) $(id -G)", "-e", "A=1=2", "--env=HOSTNAME=other",
                          "--cwd", "/etc", "--user", "1000:5", "-g", "6", "--additional-gids", "7")
    assert result.output == "1=2 other /etc 1000 5 6 7\n"


def test_a_capability_is_overridden(runtime, running, workdir):
    runtime.global_options = ["--log", workdir / "log"]
    assert running.exec("grep CapBnd /proc/self/status", "--cap", "CAP_SYS_ADMIN").output == f"CapBnd:\t{0:016}\n"
    assert "process.capabilities" in (workdir / "log").read_text()


def test_a_detached_process_goes_to_the_callers_reaper(runtime, running, workdir):
    process = {"args": ["sh", "-c", "read line; exit $line"], "env": ["PATH=/bin"], "cwd": "/",
               "user": {"uid": 0, "gid": 0}}
    argv = runtime.argv("exec", "--process", write(workdir / "process.json", json.dumps(process)), "--detach",
                        "--pid-file", workdir / "pid", running.id)
    with subprocess.Popen(argv, stdin=subprocess.PIPE) as caller:
        assert caller.wait(TIMEOUT) == 0
        pid = int((workdir / "pid").read_text())
        assert pid in json.loads(runtime.call("ps", "--format", "json", running.id).stdout)
        caller.stdin.write(b"5\n")
    assert isolation.wait_for_orphan(pid, TIMEOUT) == 5


def test_exec_forwards_a_signal(runtime, running):
    argv = runtime.argv("exec", running.id, "sh", "-c", "trap 'exit 9' TERM; echo ready; sleep 30 & wait")
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as caller:
        assert caller.stdout.readline() == b"ready\n"
        caller.terminate()
        assert caller.wait(TIMEOUT) == 9


def test_a_failed_exec_leaves_the_container_as_it_was(runtime, running, workdir):
    bad = write(workdir / "process.json", '{"args": "true"}')
    for words, status, phrase in [([running.id, "absent"], 127, "not found"), ([running.id, "/etc"], 126, "/etc"),
                                  ([running.id], 125, "cannot be empty"), (["-p", bad, running.id], 125, "args"),
                                  (["--pid-file", workdir / "a/b", running.id, "sleep", "100"], 125, "--pid-file"),
                                  (["-d", "-t", running.id, "true"], 125, "--console-socket")]:
        result = runtime.call("exec", *words, check=False)
        assert result.status == status and phrase in result.stderr
    assert len(json.loads(runtime.call("ps", "-f", "json", running.id).stdout)) == 2


def test_exec_needs_a_running_deadline(runtime, bundle):
    container = runtime.create(bundle.command("sleep", "100"))
    assert "has not started" in container.exec("true").stderr
    container.start()
    assert container.exec("true").status == 0
    runtime.call("pause", container.id)
    assert "paused" in container.exec("true").stderr
