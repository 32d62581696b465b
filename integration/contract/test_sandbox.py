"""A Pod's sandbox has no deadline, so it runs nothing of the caller's, and forging its annotation gains nothing."""

import time
from pathlib import Path

import pytest

from contract.support import CEILINGS, add_hook, limits_of, members, status_of

KEYS = ["io.kubernetes.cri.container-type", "io.kubernetes.cri-o.ContainerType"]


@pytest.fixture
def sandbox(greedy, workdir):
    greedy.bind(workdir, "/work").shell("touch /work/ran").config["annotations"][KEYS[0]] = "sandbox"
    return greedy


@pytest.mark.parametrize("key", KEYS)
def test_it_has_no_deadline_and_never_runs_the_callers_program(runtime, sandbox, workdir, key):
    sandbox.config["annotations"] = {key: "sandbox"}
    container = runtime.start(sandbox.deadline("20ms"))
    time.sleep(0.2)
    assert container.state()["status"] == "running"
    container.kill("TERM")
    assert container.wait() == 0
    assert not (workdir / "ran").exists()
    container.delete()
    sandbox.config["annotations"] = {key: "container"}
    runtime.run(sandbox).checked()
    assert (workdir / "ran").exists()


def test_it_is_confined_and_gets_none_of_the_callers_mounts(runtime, sandbox):
    container = runtime.start(sandbox)
    (pause,) = set(members(container.pid)) - {container.pid}
    assert "/work" not in Path(f"/proc/{pause}/mountinfo").read_text()
    assert (int(status_of(pause, "CapPrm"), 16), status_of(pause, "Seccomp")) == (0, "2")
    assert limits_of(pause) == CEILINGS
    container.delete("--force")
    sandbox.config["annotations"].clear()
    assert "/work" in Path(f"/proc/{runtime.create(sandbox).pid}/mountinfo").read_text()


def test_it_refuses_exec(runtime, sandbox):
    result = runtime.start(sandbox).exec("echo ran")
    assert result.status != 0 and not result.stdout and "sandbox" in result.stderr


def test_it_refuses_start_container_hooks(runtime, sandbox, workdir):
    creation = runtime.create(add_hook(sandbox, "startContainer", "touch /work/hooked"), check=False).creation
    assert creation.status != 0 and "hooks.startContainer" in creation.stderr
    sandbox.config["annotations"].clear()
    runtime.run(sandbox).checked()
    assert (workdir / "hooked").exists()
