"""A container that one build started is managed by the next."""

import shutil

import pytest

from contract.support import MIB, limits_of, seconds, started
from crashes.stage import report_of
from testbed import leftovers, probes, programs

BUILDS = [programs.OTHER_RUNTIME, programs.RUNTIME]


@pytest.fixture(params=[BUILDS, BUILDS[::-1]], ids=["upgrade", "downgrade"])
def replace_program(request, runtime):
    """The runtime is the first build until this is called. It replaces the file as a package manager does."""
    def install(build):
        shutil.copy(build, runtime.folder / "new")
        runtime.program = (runtime.folder / "new").rename(runtime.folder / "cordon-runtime")
        return runtime.call("--version").stdout

    def replace():
        assert install(request.param[1]) != first_version

    first_version = install(request.param[0])
    return replace


def test_every_verb_works_on_a_running_container(runtime, bundle, replace_program):
    bundle.linux["seccomp"] = {"defaultAction": "SCMP_ACT_ALLOW",
                               "syscalls": [{"names": ["mkdir", "mkdirat"], "action": "SCMP_ACT_ERRNO"}]}
    container = started(runtime, bundle, probes.STOPPABLE)
    before = container.state()
    replace_program()
    assert container.state() == before
    assert container.exec(probes.CONFINEMENT).stdout == probes.CONFINED
    assert "not permitted" in container.exec("mkdir /tmp/new").stderr
    for verb, status in (("pause", "paused"), ("resume", "running")):
        runtime.call(verb, container.id)
        assert container.state()["status"] == status
    runtime.call("update", "--memory", 64 * MIB, container.id)
    assert limits_of(container.pid).memory == 64 * MIB
    container.kill()
    assert container.wait() == 7
    container.delete()
    assert (leftovers.find(runtime, bundle), report_of(container.id)["status"]) == ({}, 7)


def test_a_created_container_starts_and_keeps_its_deadline(runtime, bundle, replace_program):
    container = runtime.create(bundle.deadline(seconds(0.5)).shell(f"{probes.CONFINEMENT}; exec sleep 600"))
    replace_program()
    container.start()
    assert (container.wait(), container.stdout) == (123, probes.CONFINED)
    container.delete()
    assert (leftovers.find(runtime, bundle), report_of(container.id)["status"]) == ({}, 123)
