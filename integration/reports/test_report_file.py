"""`cordon --report FILE`, and `cordon plan` with a run's own arguments."""

import os
import re
import subprocess

import pytest

from testbed import programs
from testbed.process import TIMEOUT, run, write


def reported(explain, workdir, *args):
    result = explain.call("--report", "out.json", *args, cwd=workdir)
    return result.status, explain.validated((workdir / "out.json").read_text(), "report")


def test_the_file_is_the_stored_report(explain, workdir):
    status, report = reported(explain, workdir, "+64MiB", "sh", "-c", "exit 123")
    assert (status, report["outcome"], report["limits"]["memory_bytes"]) == (123, "exited", 64 << 20)
    assert report == explain.report(report["id"])
    assert os.listdir(workdir) == ["out.json"] and (workdir / "out.json").stat().st_mode & 0o777 == 0o600


def test_it_lists_each_attempt(explain, workdir):
    status, report = reported(explain, workdir, "+200ms", "--restart-limit=2", "--backoff-base=1ms", "sleep", "60")
    assert (status, [each["outcome"] for each in report["attempts"]]) == (123, ["deadline"] * 3)
    assert report["usage"]["wall_time_ns"] == sum(each["usage"]["wall_time_ns"] for each in report["attempts"])


@pytest.mark.parametrize("args, expected", [(["no-such-program"], 127), (["--ro=/no/such/folder", "true"], 2)])
def test_a_refusal_is_reported(explain, workdir, args, expected):
    status, report = reported(explain, workdir, *args)
    assert (status, report["outcome"], report["status"]) == (expected, "not-started", expected)
    assert explain.reports() == [report]


def test_the_watchdog_is_named(explain, workdir):
    assert reported(explain, workdir, "--enforcement=watchdog", "true")[1]["limits"]["enforcement"] == "watchdog"
    assert explain.plan("--enforcement=watchdog", "true", cwd=workdir)["limits"]["enforcement"] == "watchdog"


@pytest.mark.parametrize("enforcement, limits", [("hard", ["64 MiB", "20", "0.5"]),
                                                 ("watchdog", ["64 MiB, sampled", "20, sampled", "none"])])
def test_each_limit_is_shown_as_it_is_enforced(explain, workdir, enforcement, limits):
    def last_cells(text, *labels):
        return [re.search(rf"^  {label}  .*  (\S.*?)( CPUs)?$", text, re.MULTILINE)[1] for label in labels]

    args = f"--enforcement={enforcement}", "+64MiB", "--pids=20", "--cpus=0.5", "true"
    assert last_cells(explain.call("plan", *args, cwd=workdir).stdout, "memory", "pids", "CPUs") == limits
    explain.call(*args, cwd=workdir).checked()
    assert last_cells(explain.call("report", "--last").stdout, "peak memory", "peak pids", "CPU time") == limits


@pytest.mark.parametrize("make", [os.pipe, lambda: (fd := os.memfd_create("report"), os.dup(fd))],
                         ids=["pipe", "memfd"])
def test_a_descriptor_works_and_the_workload_does_not_get_it(explain, workdir, make):
    reader, writer = make()
    result = explain.call("--report", f"/dev/fd/{writer}", "ls", "/proc/self/fd", cwd=workdir, pass_fds=[writer])
    os.close(writer)
    with open(reader) as stream:
        if stream.seekable():
            stream.seek(0)
        assert explain.validated(stream.read(), "report")["outcome"] == "exited"
    assert result.stdout.split() == ["0", "1", "2", "3"]


def test_a_fifo_needs_a_reader(explain, workdir):
    os.mkfifo(workdir / "fifo")
    assert "nothing reads it" in explain.call("--report=fifo", "true", cwd=workdir).stderr
    with subprocess.Popen(["cat", workdir / "fifo"], stdout=subprocess.PIPE) as reader:
        explain.call("--report=fifo", "true", cwd=workdir).checked()
        assert explain.validated(reader.communicate(timeout=TIMEOUT)[0], "report")["status"] == 0


def test_a_file_that_cannot_be_written_runs_nothing(explain, workdir):
    for path in "missing/out.json", ".", "/dev/fd/99", "":
        assert explain.call("--report", path, "touch", "ran", cwd=workdir).status == 125
    assert os.listdir(workdir) == []


def test_what_the_workload_puts_in_its_place_does_not_count(explain, workdir):
    other = write(workdir / "other", "kept")
    status, report = reported(explain, workdir, "sh", "-c", "ln -s other out.json; exit 3")
    assert (status, report["status"], other.read_text()) == (3, 3, "kept")
    (workdir / "logs").mkdir()
    result = explain.call("--report=logs/out.json", "sh", "-c", "mv logs old; mkdir logs; echo {} > logs/out.json",
                          cwd=workdir)
    assert result.status == 125 and "was moved" in result.stderr


def test_a_user_has_a_store_of_their_own_that_the_workload_cannot_reach(explain, workdir):
    os.chown(workdir, 1000, 1000)
    program = workdir / "cordon"
    run("cp", programs.CORDON, program)

    def as_user(*args):
        return run("setpriv", "--reuid=1000", "--regid=1000", "--clear-groups", "env", f"HOME={workdir}", program,
                   *args, cwd=workdir, check=False)

    script = "touch made; echo {} > .local/state/cordon/reports/previous.jsonl || exit 7"
    assert as_user("--enforcement=watchdog", "--rw=.", "sh", "-c", script).status == 7
    assert (workdir / "made").exists() and os.listdir(workdir / ".local/state/cordon/reports") == ["current.jsonl"]
    assert explain.validated(as_user("report", "--last", "--json").stdout, "report")["status"] == 7
    assert explain.reports() == []


def test_plan_takes_a_runs_arguments(explain, workdir):
    run("git", "init", workdir)
    args = "+64MiB", "--allow-network", "--env=TOKEN=hunter2", "touch", "--json"
    plan = explain.plan(*args, cwd=workdir)
    assert (plan["command"], plan["network"]) == (["touch", "--json"], "host") and "TOKEN" in plan["environment"]
    assert {"path": f"{workdir}/.git", "effect": "read-only", "clause": "git"} in plan["guards"]
    assert explain.reports() == [] and explain.plan("true", cwd=workdir)["network"] == "loopback"
    report = reported(explain, workdir, *args)[1]
    assert (report["limits"], report["overrides"]) == (plan["limits"], plan["overrides"])
    assert explain.call("plan", "--bundle", workdir, "true").status == 2
