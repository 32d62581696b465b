"""The phrases that engines match, the log, bad input and the host policy."""

import json
import os
import re

import pytest

from testbed.process import write

TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z"


def refusal(runtime, *args):
    result = runtime.call(*args, check=False)
    assert result.status != 0 and result.stdout == ""
    return result.stderr


@pytest.mark.parametrize("verb", "start state kill delete pause resume ps update events exec".split())
def test_an_unknown_id(runtime, verb):
    assert "container does not exist" in refusal(runtime, verb, "absent", *(["true"] if verb == "exec" else []))
    assert not runtime.root.exists()


def test_delete_force_accepts_an_unknown_id(runtime):
    assert runtime.call("delete", "--force", "absent").output == ""


def test_a_stopped_container(runtime, bundle):
    container = runtime.start(bundle)
    container.wait()
    before = container.state()
    for verb in ("kill", "pause", "update", "events"):
        assert "container not running" in refusal(runtime, verb, container.id)
    assert "container not paused" in refusal(runtime, "resume", container.id)
    assert "cannot start a container that has stopped" in refusal(runtime, "start", container.id)
    assert "cannot exec in a stopped container" in refusal(runtime, "exec", container.id, "true")
    assert container.kill(9, "--all").output == ""
    assert container.state() == before


def test_a_running_container(runtime, bundle, running):
    before = running.state()
    for name in ("NOPE", "65", "-9", ""):
        assert "unknown signal" in refusal(runtime, "kill", running.id, name)
    assert "already running" in refusal(runtime, "start", running.id)
    assert "not stopped" in refusal(runtime, "delete", running.id)
    assert "container not paused" in refusal(runtime, "resume", running.id)
    assert "already exists" in refusal(runtime, "create", "-b", bundle.path, running.id)
    assert running.state() == before


@pytest.mark.parametrize("command, status, phrase", [
    ("absent", 127, "executable file not found in $PATH"), ("/absent", 127, "no such file or directory"),
    ("/etc/passwd", 126, "permission denied")])
def test_a_command_that_cannot_run_fails_in_create(runtime, bundle, leftovers, command, status, phrase):
    container = runtime.create(bundle.command(command), check=False)
    assert container.creation.status == status and phrase in container.stderr
    assert runtime.run(bundle).status == status
    assert leftovers(bundle) == [] and not container.pid_file.exists()


@pytest.mark.parametrize("words, phrase", [
    (["nope"], "unknown command"), ([], "no command"), (["--nope", "list"], "--nope"), (["list", "--nope"], "--nope"),
    (["state"], "expected ID"), (["state", "../x"], "../x"), (["--log-format=xml", "list"], "log-format"),
    (["checkpoint", "--image-path", "x", "id"], "not supported"), (["restore", "-d", "id"], "not supported"),
    (["create", "--no-pivot", "id"], "--no-pivot is refused"),
    (["--cgroup-manager", "disabled", "run", "id"], "cgroup"),
    (["run", "--preserve-fds", "-1", "id"], "--preserve-fds"), (["events", "--interval", "0", "id"], "greater than 0"),
    (["list", "--format", "xml"], "invalid format")])
def test_a_wrong_command_line(runtime, words, phrase):
    assert phrase in refusal(runtime, *words)


def test_a_failure_is_one_record_and_no_override(runtime, bundle, workdir):
    runtime.global_options = ["--log", workdir / "log", "--log-format", "json"]
    result = runtime.run(bundle.command("absent"))
    record = json.loads((workdir / "log").read_text())
    assert record["level"] == "error" and record["msg"] in result.stderr and re.fullmatch(TIME, record["time"])


def test_the_text_log_is_appended_to(runtime, workdir):
    for _ in range(2):
        refusal(runtime, f"--log={workdir}/log", "state", "absent")
    assert re.fullmatch(f'(time="{TIME}" level=error msg="container does not exist: absent"\n){{2}}',
                        (workdir / "log").read_text())


def test_overrides_go_to_the_state_and_the_log_only(runtime, bundle, workdir):
    runtime.global_options = ["--log", workdir / "log", "--log-format=json", "--debug"]
    container = runtime.create(bundle)
    fields = [each["field"] for each in container.state()["overrides"]]
    records = [json.loads(line) for line in (workdir / "log").read_text().splitlines()]
    assert "process.capabilities" in fields and container.stderr == ""
    assert [(each["level"], each["msg"].split()[1]) for each in records] == [("info", field) for field in fields]


BAD_CONFIGS = {
    "truncated": (lambda text: text[:text.index('"args"') + 10], "process.args"),
    "wrong type": (lambda text: text.replace('"uid": 0', '"uid": "0"'), "process.user.uid"),
    "duplicate": (lambda text: text.replace('"cwd": "/"', '"cwd": "/", "cwd": "/tmp"'), "cwd"),
    "case variant": (lambda text: text.replace('"cwd": "/"', '"cwd": "/", "CWD": "/tmp"'), "CWD"),
    "nul": (lambda text: text.replace('"true"', r'"tr\u0000ue"'), "process.args[0]"),
    "too large": (lambda text: text + " " * (16 << 20), "16 MiB"),
    "too deep": (lambda text: '{"x": ' + "[" * 65 + "]" * 65 + "," + text[1:], "64"),
    "empty": (lambda text: "", "config.json"),
}


@pytest.mark.parametrize("kind", BAD_CONFIGS)
def test_a_bad_config_is_named_and_leaves_nothing(runtime, bundle, leftovers, kind):
    damage, phrase = BAD_CONFIGS[kind]
    bundle.raw_config = damage(json.dumps(bundle.config)).encode()
    container = runtime.create(bundle, check=False)
    assert container.creation.status == 125 and phrase in container.stderr
    assert leftovers(bundle) == [] and not container.pid_file.exists()


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to("/dev/zero")], ids=["fifo", "device"])
def test_a_config_must_be_a_regular_file(runtime, workdir, make):
    make(workdir / "config.json")
    assert "not a regular file" in refusal(runtime, "create", "-b", workdir, runtime.new_id())


def test_unknown_keys_are_ignored(runtime, bundle):
    bundle.config["future"] = bundle.process["future"] = {"a": [1]}
    assert runtime.run(bundle).status == 0


def test_a_pid_file_that_cannot_be_written_undoes_the_create(runtime, bundle, leftovers, workdir):
    result = runtime.run(bundle.command("echo", "ran"), "--pid-file", workdir / "absent/pid")
    assert (result.status, result.stdout, leftovers(bundle)) == (125, "", [])
    assert "--pid-file" in result.stderr and "no such file" not in result.stderr.lower()


POLICY_FAULTS = {
    "writable": (lambda path: path.chmod(0o666), "others can write"),
    "writable folder": (lambda path: path.parent.chmod(0o777), "others can write"),
    "another's": (lambda path: os.chown(path, 1000, 1000), "belongs to uid 1000"),
    "missing": (lambda path: path.unlink(), "missing"),
    "truncated": (lambda path: path.write_text("{"), "policy.json"),
    "unknown key": (lambda path: path.write_text('{"version": 1, "network": true}'), "network"),
}


@pytest.mark.parametrize("fault", POLICY_FAULTS)
def test_a_faulty_host_policy_stops_the_start(runtime, bundle, leftovers, workdir, fault):
    damage, phrase = POLICY_FAULTS[fault]
    path = write(workdir / "policy.json", '{"version": 1}')
    runtime.global_options = ["--host-policy", path]
    assert runtime.run(bundle).status == 0
    damage(path)
    result = runtime.run(bundle)
    assert (result.status, leftovers(bundle)) == (125, [])
    assert phrase in result.stderr


def test_a_faulty_default_policy_still_lets_containers_be_removed(runtime, running, make_bundle, host_policy):
    assert str(host_policy("{")) in runtime.run(make_bundle()).stderr
    assert running.delete("--force").output == ""
