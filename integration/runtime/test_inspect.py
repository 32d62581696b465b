"""list, ps, events, update, features, spec and --version."""

import json
import re
import subprocess

import jsonschema
import pytest

from contract import support
from testbed.process import TIMEOUT, write
from testbed.terminal import Terminal


def limits_of(container):
    """Memory and pids, from the kernel."""
    limits = support.limits_of(container.pid)
    return limits.memory, limits.pids


def test_version_and_help(runtime):
    assert re.fullmatch(r"cordon version \d+\.\d+\.\d+\nspec: 1\.\d+\.\d+\n", runtime.call("--version").output)
    verbs = [line.split()[0] for line in runtime.call("--help").stdout.partition("Commands:\n")[2].splitlines()]
    assert len(verbs) == 15
    for verb in verbs:
        assert runtime.call(verb, "--help").stdout.startswith(f"Usage: cordon-runtime {verb}")


def test_a_root_can_be_shared_with_runc(runtime, runc, running, make_bundle):
    runc.root = runtime.root
    theirs = runc.start(make_bundle().command("sleep", "100"))
    assert runtime.call("list", "--quiet").output == f"{running.id}\n"
    assert json.loads(runtime.call("list", "--format=json").output) == [running.state()]
    header, row = (line.split() for line in runtime.call("list").output.splitlines())
    assert header == ["ID", "PID", "STATUS", "BUNDLE", "CREATED", "OWNER"]
    assert row[:3] == [running.id, str(running.pid), "running"]
    runtime.call("delete", "--force", theirs.id)
    assert theirs.state()["status"] == "running"


def test_an_empty_list(runtime):
    assert runtime.call("list", "-f", "json").output == "[]\n"


def test_ps(runtime, running):
    pids = json.loads(runtime.call("ps", "--format", "json", running.id).output)
    assert len(pids) == 2 and running.pid in pids
    rows = runtime.call("ps", running.id).output.splitlines()[1:]
    assert sorted(int(row.split()[1]) for row in rows) == pids
    assert "sleep 100" in runtime.call("ps", running.id, "-e", "-o", "pid,args").output
    running.kill(9)
    running.wait()
    assert runtime.call("ps", "-f", "json", running.id).output == "[]\n"


def test_update_takes_flags_a_file_or_stdin(runtime, running, workdir):
    assert runtime.call("update", "--memory", "64m", "--pids-limit", "20", running.id).output == ""
    assert limits_of(running) == (64 << 20, 20)
    runtime.call("update", "--resources", "-", running.id, stdin='{"memory": {"limit": 0}, "pids": {"limit": 30}}')
    assert limits_of(running) == (64 << 20, 30)
    request = {"memory": {"limit": 128 << 20}, "devices": [{"allow": False, "access": "rwm"}]}
    runtime.call("update", f"--resources={write(workdir / 'r.json', json.dumps(request))}", running.id)
    assert limits_of(running) == (128 << 20, 30)
    assert running.exec("echo >/dev/null").status == 0


def test_update_is_clamped_by_the_policy_of_the_create(runtime, bundle, workdir):
    runtime.global_options = ["--host-policy", write(workdir / "p.json", '{"version": 1, "ceilings": {"pids": 50}}')]
    container = runtime.start(bundle.command("sleep", "100").limit(pids={"limit": 10}))
    runtime.global_options = []
    for _ in range(2):
        runtime.call("update", "-r", "-", container.id, stdin='{"pids": {"limit": 999}, "network": {"classID": 1}}')
    assert limits_of(container)[1] == 50
    fields = [each["field"] for each in container.state()["overrides"]]
    assert [fields.count(f"linux.resources.{name}") for name in ("pids.limit", "network")] == [1, 1]
    runtime.call("update", "--pids-limit", "20", container.id)
    assert "linux.resources.pids.limit" not in [each["field"] for each in container.state()["overrides"]]


@pytest.mark.parametrize("options", [["--memory", "lots"], ["-r", "-"], ["--memory=64m", "--cpuset-cpus=8000"]])
def test_a_failed_update_changes_nothing(runtime, running, options):
    before = limits_of(running), running.state()
    assert runtime.call("update", *options, running.id, stdin="{", check=False).status == 1
    assert (limits_of(running), running.state()) == before


def test_stats(runtime, bundle):
    container = runtime.start(bundle.command("sleep", "100").limit(memory={"limit": 32 << 20}, pids={"limit": 9}))
    event = json.loads(runtime.call("events", "--stats", container.id).output)
    assert (event["type"], event["id"]) == ("stats", container.id)
    assert event["data"]["pids"] == {"current": 2, "limit": 9}
    memory = event["data"]["memory"]["usage"]
    assert 0 < memory["usage"] < memory["limit"] == 32 << 20
    assert event["data"]["cpu"]["usage"]["total"] > 0


@pytest.mark.parametrize("ending, last", [("true", "stats"), ("dd if=/dev/zero of=/dev/null bs=64M count=1", "oom")])
def test_events_last_until_the_container_stops(runtime, bundle, ending, last):
    container = runtime.create(bundle.shell(ending).limit(memory={"limit": 16 << 20}).deadline("30s"))
    with subprocess.Popen(runtime.argv("events", "--interval", "10ms", container.id), stdout=subprocess.PIPE) as events:
        lines = [events.stdout.readline(), events.stdout.readline()]
        container.start()
        lines += events.stdout.readlines()
        assert events.wait(TIMEOUT) == 0
    kinds = [json.loads(line)["type"] for line in lines]
    assert (set(kinds[:-1]), kinds[-1]) == ({"stats"}, last)


def test_features_names_what_the_spec_defines_and_a_config_may_use(runtime, bundle, validate):
    features = json.loads(runtime.call("features").output)
    linux, seccomp = features["linux"], features["linux"]["seccomp"]
    for key, definition in [("actions", "SeccompAction"), ("operators", "SeccompOperators"), ("archs", "SeccompArch")]:
        for name in seccomp[key]:
            validate(name, f"defs-linux.json#/definitions/{definition}")
    assert linux["capabilities"] == [] and "SCMP_ACT_NOTIFY" not in seccomp["actions"]
    assert {"user", "time", "cgroup"} <= set(linux["namespaces"]) and {"rro", "idmap"} <= set(features["mountOptions"])
    assert linux["mountExtensions"]["idmap"]["enabled"] and not linux["intelRdt"]["enabled"]

    bundle.config["ociVersion"] = features["ociVersionMax"]
    bundle.config["hooks"] = {kind: [{"path": "/bin/true"}] for kind in features["hooks"]}
    bundle.linux["namespaces"] = [{"type": kind} for kind in linux["namespaces"] if kind != "user"]
    bundle.linux["seccomp"] = {"defaultAction": "SCMP_ACT_ALLOW", "flags": seccomp["supportedFlags"], "syscalls": [
        {"names": ["flock"], "action": action, "args": [{"index": 0, "value": 900 + number, "op": "SCMP_CMP_EQ"}]}
        for number, action in enumerate(seccomp["actions"])]}
    assert runtime.run(bundle).checked().output == ""


@pytest.mark.parametrize("options", [[], ["--rootless"]])
def test_spec_writes_a_valid_config_once(runtime, workdir, validate, options):
    assert runtime.call("spec", *options, cwd=workdir).output == ""
    config = json.loads((workdir / "config.json").read_text())
    validate(config, "config-schema.json")
    with pytest.raises(jsonschema.ValidationError):
        validate({**config, "linux": {"namespaces": [{"type": "other"}]}}, "config-schema.json")
    assert ("uidMappings" in config["linux"]) == bool(options)
    assert "exists" in runtime.call("spec", "--bundle", workdir, check=False).stderr


def test_the_config_from_spec_runs(runtime, bundle):
    runtime.call("spec", "--bundle", bundle.path)
    with Terminal(*runtime.argv("run", "--bundle", bundle.path, runtime.new_id())) as terminal:
        terminal.expect("#")
        terminal.type("exit 4\r")
        assert terminal.finish() == 4
