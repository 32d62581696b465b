"""The six kinds of hook."""

import json

import pytest

from testbed.process import write

AT_CREATE = ["prestart", "createRuntime", "createContainer"]
KINDS = [*AT_CREATE, "startContainer", "poststart", "poststop"]


def hook(script, **more):
    return {"path": "/bin/sh", "args": ["sh", "-c", script], "env": ["PATH=/usr/bin:/bin", "WORD=given"], **more}


def test_hooks_run_in_order_and_read_the_state(runtime, bundle, workdir, validate):
    journal = write(workdir / "journal", "", 0o666)
    bundle.bind(workdir, str(workdir)).command("sleep", "100")
    bundle.config["hooks"] = {kind: [hook(f'echo "{kind} $WORD $(cat)" >>{journal}')] for kind in KINDS}

    def entries():
        return [line.split(" ", 2) for line in journal.read_text().splitlines()]

    container = runtime.create(bundle)
    assert [kind for kind, _, _ in entries()] == AT_CREATE
    container.start()
    assert [kind for kind, _, _ in entries()] == KINDS[:-1]
    container.delete("--force")
    assert [(kind, word) for kind, word, _ in entries()] == [(kind, "given") for kind in KINDS]
    states = {kind: json.loads(text) for kind, _, text in entries()}
    for state in states.values():
        validate(state, "state-schema.json")
        assert (state["id"], state["bundle"]) == (container.id, str(bundle.path))
    assert [state["status"] for state in states.values()] == [*["created"] * 4, "running", "stopped"]
    assert {states[kind]["pid"] for kind in ("prestart", "createRuntime", "poststart")} == {container.pid}


@pytest.mark.parametrize("kind", KINDS[:-1])
@pytest.mark.parametrize("failing, phrase", [(hook("echo sorry >&2; exit 3"), "sorry"),
                                             (hook("exec sleep 100", timeout=1), "timeout")], ids=["exit", "timeout"])
def test_a_failed_hook_ends_the_container(runtime, bundle, leftovers, workdir, kind, failing, phrase):
    bundle.config["hooks"] = {kind: [failing], "poststop": [hook(f"echo ran >>{workdir}/poststop")]}
    result = runtime.run(bundle.shell("echo ran; sleep 100"))
    assert (result.status, leftovers(bundle)) == (125, [])
    assert f"hooks.{kind}[0]" in result.stderr and phrase in result.stderr
    assert result.stdout == "" or kind == "poststart"
    assert (workdir / "poststop").read_text() == "ran\n"


@pytest.mark.parametrize("kind", ["startContainer", "poststart"])
def test_a_hook_that_fails_start_destroys_the_container(runtime, bundle, leftovers, workdir, kind):
    bundle.config["hooks"] = {kind: [hook("exit 1")], "poststop": [hook(f"echo ran >>{workdir}/poststop")]}
    container = runtime.create(bundle.command("sleep", "100"))
    assert f"hooks.{kind}[0]" in container.start(check=False).stderr
    assert (leftovers(bundle), (workdir / "poststop").read_text()) == ([], "ran\n")


def test_a_failed_poststop_hook_is_a_warning(runtime, bundle, leftovers, workdir):
    bundle.config["hooks"] = {"poststop": [hook("exit 1"), hook(f"touch {workdir}/later")]}
    result = runtime.run(bundle)
    assert (result.status, leftovers(bundle)) == (0, [])
    assert "warning" in result.stderr and (workdir / "later").exists()


def test_a_hook_can_ask_for_the_state(runtime, bundle, workdir):
    name = runtime.new_id()
    asks = hook(f"{' '.join(runtime.argv('state', name))} | grep '\"status\"' >>{workdir}/seen", timeout=20)
    bundle.config["hooks"] = {"createRuntime": [asks], "poststop": [asks]}
    runtime.call("run", "-b", bundle.save(), name)
    assert [line.split('"')[3] for line in (workdir / "seen").read_text().splitlines()] == ["creating", "stopped"]
