"""`cordon clean` removes what a crash left, and nothing else."""

import json
import os
import subprocess
from pathlib import Path

from testbed import cgroups, isolation
from testbed.process import TIMEOUT, run, wait_for, write


def is_left(runtime, bundle, name):
    """Whether the state and the cgroup are there. They come and go together."""
    has_state = (runtime.root / name).exists()
    assert has_state == bool(cgroups.existing(bundle.linux["cgroupsPath"]))
    return has_state


def wait_until_stopped(runtime, name):
    wait_for(lambda: json.loads(runtime.call("state", name).stdout)["status"] == "stopped", "the container to stop")


def detach_from_a_shell_that_exits(runtime, bundle, *options):
    name = runtime.new_id()
    run("sh", "-c", '"$@" >/dev/null 2>&1; exit', "sh", *runtime.argv("run", "-d", *options, "-b", bundle.save(), name))
    return name


def test_a_killed_run_is_removed_and_reported(explain, runtime, bundle):
    name = runtime.new_id()
    argv = runtime.argv("run", "--bundle", bundle.shell("echo; sleep 600").save(), name)
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as running:
        running.stdout.readline()
        assert name not in explain.clean()
        running.kill()
    wait_until_stopped(runtime, name)
    assert explain.clean("--dry-run")[name] == "would-remove" and is_left(runtime, bundle, name)
    assert explain.clean()[name] == "removed" and not is_left(runtime, bundle, name)
    report = explain.report(name)
    assert (report["outcome"], report["clean_up"]) == ("failed", "complete")
    assert name not in explain.clean()


def test_a_create_is_left_while_it_works_and_removed_once_killed(explain, runtime, bundle, workdir):
    script = f"touch {workdir}/in; while [ -e {workdir}/in ]; do sleep 0.1; done"
    bundle.config["hooks"] = {"createRuntime": [{"path": "/bin/sh", "args": ["sh", "-c", script], "timeout": 60}]}
    name = runtime.new_id()
    with subprocess.Popen(runtime.argv("create", "--bundle", bundle.save(), name)) as creating:
        wait_for((workdir / "in").exists, "the hook")
        assert name not in explain.clean()
        creating.kill()
    (workdir / "in").unlink()
    wait_for(lambda: explain.clean().get(name) == "removed", "the removal")
    assert not is_left(runtime, bundle, name)
    assert explain.report(name)["outcome"] == "not-started"


def test_what_is_alive_or_awaited_stays(explain, runtime, make_bundle):
    orphan = detach_from_a_shell_that_exits(runtime, make_bundle().command("sleep", "600"))
    created, ended = runtime.create(make_bundle()), runtime.start(make_bundle())
    ended.wait()
    ended.pid_file.unlink()
    actions = explain.clean()
    assert [actions.get(name) for name in (orphan, created.id, ended.id)] == [None, None, "kept"]
    assert sorted(os.listdir(runtime.root)) == sorted([orphan, created.id, ended.id])


def test_an_ended_container_goes_once_its_caller_and_its_pid_file_have(explain, runtime, bundle, workdir):
    name = detach_from_a_shell_that_exits(runtime, bundle, "--pid-file", workdir / "pid")
    isolation.wait_for_orphan(int((workdir / "pid").read_text()), TIMEOUT)
    assert explain.clean()[name] == "kept"
    (workdir / "pid").unlink()
    assert explain.clean()[name] == "removed" and not is_left(runtime, bundle, name)


def test_state_from_an_earlier_boot_goes(explain, runtime, bundle):
    container = runtime.start(bundle)
    container.wait()
    old = runtime.root / "old"
    run("cp", "-a", runtime.root / container.id, old)
    write(old / "state.json", json.dumps({**json.loads((old / "state.json").read_text()), "bootId": "earlier"}))
    assert explain.clean()["old"] == "removed"
    assert is_left(runtime, bundle, container.id), "a cgroup of this boot has that path"


def test_what_is_not_cordons_stays(explain, runtime, runc, make_bundle):
    runtime.run(make_bundle())
    runc.root = runtime.root
    foreign = runc.start(make_bundle())
    foreign.wait()
    (runtime.root / "empty").mkdir()
    os.utime(runtime.root / "empty", (0, 0))
    write(runtime.root / "notes", "")
    explain.clean()
    assert sorted(os.listdir(runtime.root)) == [foreign.id, "empty", "notes"]


def test_only_old_drafts_go(explain):
    old, fresh, entry = (write(Path("/var/cache/cordon") / name, "") for name in (".seccomp-a.7", ".seccomp-b.7", "x"))
    for file in old, entry:
        os.utime(file, (0, 0))
    assert explain.clean()[old.name] == "removed"
    assert [file.exists() for file in (old, fresh, entry)] == [False, True, True]
    fresh.unlink()
    entry.unlink()


def test_an_engines_containers_stay(explain, ctr):
    ended, running = ctr.start("exit 3"), ctr.start("sleep 600")
    wait_for(lambda: ctr.status(ended) == "STOPPED", "the task to end")
    actions = explain.clean()
    assert (actions[ended], actions.get(running)) == ("kept", None)
    assert explain.report(ended)["status"] == 3 and ctr.status(running) == "RUNNING"
