"""A process that has taken a container's old pid is never signalled."""

import os
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest

from contract.support import members, status_of
from testbed import programs
from testbed.process import run, wait_for

LAST_PID = Path("/proc/sys/kernel/ns_last_pid")  # of the test run's own pid namespace
VERBS = ["state ID", "start ID", "kill ID", "kill ID KILL", "kill ID STOP", "kill --all ID", "kill --all ID KILL",
         "pause ID", "resume ID", "update --pids-limit 9 ID", "exec ID true", "ps ID", "events --stats ID", "list"]


class Stranger:
    """It blocks every signal that it can, so one that was sent stays in sight."""

    def __init__(self, pid):
        self.pid = pid
        wait_for(self._take_pid, f"pid {pid}", timeout=10, interval=0.005)

    def _take_pid(self):
        LAST_PID.write_text(str(self.pid - 1))
        child = os.posix_spawn("/bin/sleep", ["sleep", "600"], {}, setsigmask=signal.valid_signals())
        if child != self.pid:
            end(child)
        return child == self.pid

    def was_signalled(self):
        return status_of(self.pid, "State") in "TZ" or any(
            int(status_of(self.pid, field), 16) for field in ("SigPnd", "ShdPnd"))


def end(pid):
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)


@pytest.fixture
def take_pids():
    strangers = []

    def take(*pids):
        time.sleep(2 / os.sysconf("SC_CLK_TCK"))  # a start time counts in ticks, and no pid comes round within one
        strangers.extend(Stranger(pid) for pid in pids)
        return strangers

    yield take
    for stranger in strangers:
        end(stranger.pid)


def ended_container(runtime, bundle, status):
    """Gives it with the pids of its guardian and its first process. Cordon has not seen its end."""
    container = runtime.create(bundle.command("sleep", "600"))
    if status == "running":
        container.start()
    pids = sorted(members(container.pid), key=lambda pid: pid != container.pid)
    os.kill(container.pid, signal.SIGKILL)
    container.wait()
    return container, pids


@pytest.mark.parametrize("status", ["created", "running"])
@pytest.mark.parametrize("last", ["delete ID", "delete --force ID"])
def test_no_verb_signals_it(runtime, bundle, take_pids, census, status, last):
    container, pids = ended_container(runtime, bundle, status)
    strangers = take_pids(*pids)
    assert (container.state()["status"], container.state()["pid"]) == ("stopped", 0)
    for line in [*VERBS, last]:
        runtime.call(*line.replace("ID", container.id).split(), check=line == last)
        assert [each.was_signalled() for each in strangers] == [False, False], line
    census.expect_nothing()


@pytest.mark.parametrize("name, victim", [("KILL", 0), ("TERM", 1)])
def test_the_control_is_signalled_once_the_record_has_its_start_time(runtime, bundle, take_pids, name, victim):
    container, pids = ended_container(runtime, bundle, "running")
    strangers = take_pids(*pids)
    with open(runtime.root / container.id / "cordon.record", "r+b") as record:
        record.seek(8)
        for pid in pids:
            record.write(struct.pack("qQ", pid, int(Path(f"/proc/{pid}/stat").read_text().split()[21])))
    container.kill(name)
    wait_for(strangers[victim].was_signalled, "the signal", timeout=10)


def test_clean_neither_signals_it_nor_takes_it_for_the_caller(runtime, bundle, explain, take_pids, census):
    name = runtime.new_id()
    argv = runtime.argv("run", "--bundle", bundle.shell("echo; exec sleep 600").save(), name)
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as caller:
        caller.stdout.readline()
        pids = [int(word) for word in runtime.call("ps", "--format", "json", name).stdout.strip("[]\n").split(",")]
        caller.kill()
    strangers = take_pids(caller.pid, *pids)
    assert explain.clean()[name] == "removed"
    assert [each.was_signalled() for each in strangers] == [False] * 3
    census.expect_nothing()


def test_the_pid_of_a_first_process_that_its_container_outlives(explain, take_pids, workdir):
    script = "setsid sleep 600 & echo; read line; exit 3"  # a member of its group would keep the pid in use
    argv = [programs.CORDON, "+1m", "--wait-for", "workload", "/bin/sh", "-c", script]
    with subprocess.Popen(argv, cwd=workdir, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as cordon:
        cordon.stdout.readline()
        name = explain.report()["id"]
        first = struct.unpack_from("q", Path(f"/run/cordon/{name}/cordon.record").read_bytes(), 24)[0]
        cordon.stdin.close()
        stranger, = take_pids(first)
        for words in (["kill", name], ["exec", name, "true"]):
            assert "not running" in run(programs.RUNTIME, *words, check=False).stderr
        cordon.terminate()
        assert cordon.wait(60) == 3
    assert not stranger.was_signalled()
