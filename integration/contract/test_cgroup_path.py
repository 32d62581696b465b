"""A container's cgroup is its own, whatever is at the path before the start or after it."""

from contextlib import closing

import pytest

from contract.support import limits_of
from testbed import cgroups, leftovers
from testbed.process import Daemon, unique


def folder_of(path, controller):
    return cgroups.ROOT / ("" if cgroups.is_v2() else controller) / path.lstrip("/")


@pytest.mark.parametrize("path", ["/", "/own/../other"])
def test_a_path_that_names_no_new_cgroup_is_refused(runtime, bundle, path):
    bundle.linux["cgroupsPath"] = path
    result = runtime.run(bundle)
    assert result.status == 125 and "must name a new cgroup" in result.stderr


@pytest.mark.parametrize("controller", ["memory", pytest.param("pids", marks=pytest.mark.cgroup_v1)])
def test_a_cgroup_that_is_in_use_in_any_hierarchy_is_left_alone(runtime, bundle, controller):
    folder = folder_of(bundle.linux["cgroupsPath"], controller)
    folder.mkdir()
    with closing(Daemon("sleep", "600", log=bundle.path / "log")) as other:
        (folder / "cgroup.procs").write_text(str(other.process.pid))
        before = limits_of(other.process.pid)
        result = runtime.run(bundle)
        assert result.status == 125 and "is in use" in result.stderr
        assert limits_of(other.process.pid) == before and other.process.poll() is None
    runtime.run(bundle).checked()


def test_an_empty_cgroup_that_was_left_frozen_is_thawed(runtime, bundle):
    path = bundle.linux["cgroupsPath"]
    for controller in ("memory", "freezer"):
        folder_of(path, controller).mkdir(exist_ok=True)
    file, frozen = ("cgroup.freeze", "1") if cgroups.is_v2() else ("freezer.state", "FROZEN")
    (folder_of(path, "freezer") / file).write_text(frozen)
    assert runtime.run(bundle.shell("echo ran"), timeout=10).output == "ran\n"


@pytest.mark.parametrize("change", [lambda folder: (folder / "child/grandchild").mkdir(parents=True), cgroups.remove],
                         ids=["children", "gone"])
def test_delete_copes_with_a_cgroup_that_has_changed(runtime, bundle, change):
    container = runtime.start(bundle)
    container.wait()
    change(folder_of(bundle.linux["cgroupsPath"], "memory"))
    assert container.state()["status"] == "stopped" and "state" in leftovers.traces(runtime, bundle)
    assert container.delete().output == ""
    assert leftovers.traces(runtime, bundle) == {}


def test_a_limit_on_a_parent_that_cordon_made_outlives_its_last_container(runtime, bundle):
    parent = unique("parent")
    bundle.linux["cgroupsPath"] = f"/{parent}/box"
    first = runtime.create(bundle)
    assert limits_of(first.pid).pids > 30
    (folder_of(parent, "pids") / "pids.max").write_text("30")
    first.delete()
    assert limits_of(runtime.create(bundle).pid).pids <= 30
