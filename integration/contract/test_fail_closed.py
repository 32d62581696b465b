"""Fail closed: if a clause cannot be enforced, nothing runs, and the error says why."""

import pytest

from contract.support import contained_processes, overrides, started
from testbed import cgroups
from testbed.mounts import after
from testbed.process import run


def refusal(runtime, bundle, *wrapper):
    """The error of a `run` that must leave no trace."""
    argv = runtime.argv("run", "--bundle", bundle.shell("echo ran").save(), runtime.new_id())
    result = run(*wrapper, *argv, check=False)
    assert (result.status, result.stdout) == (125, ""), result.output
    assert not contained_processes() and not cgroups.existing(bundle.linux["cgroupsPath"])
    assert not list(runtime.root.glob("box-*"))
    return result.stderr


def test_an_unsafe_request_is_overridden_and_recorded(runtime, greedy):
    container = started(runtime, greedy.deadline("2h"))
    clauses = {entry["clause"] for entry in overrides(container.state()).values()}
    assert clauses == {"network", "capabilities", "root", "limits", "deadline", "host", "kernel", "system-calls"}
    assert container.stderr == ""


def test_overrides_go_to_the_log(runtime, greedy, workdir):
    runtime.global_options = ["--log", workdir / "log", "--log-format", "json"]
    container = started(runtime, greedy)
    log = (workdir / "log").read_text()
    assert [field for field in overrides(container.state()) if field not in log] == []
    assert container.stderr == ""


@pytest.mark.parametrize("text, mode, cause", [("{", 0o644, "host-policy.json"), ("{}", 0o666, "chmod"),
                                               ('{"ceilings": {"memory": 0}}', 0o644, "ceilings.memory"),
                                               ('{"network": true}', 0o644, "network")])
def test_a_policy_that_cannot_be_trusted_stops_every_start(runtime, bundle, host_policy, text, mode, cause):
    host_policy("{}")
    runtime.run(bundle).checked()
    host_policy(text).chmod(mode)
    assert cause in refusal(runtime, bundle)


def test_a_deadline_that_does_not_parse_is_refused(runtime, bundle):
    assert "dev.cordon.deadline" in refusal(runtime, bundle.deadline("soon"))


@pytest.mark.cgroup_v1
@pytest.mark.parametrize("controller", ["memory", "pids", "cpu"])
def test_nothing_runs_without_a_controller(runtime, bundle, controller):
    assert controller in refusal(runtime, bundle, *after(f"umount {(cgroups.ROOT / controller).resolve()}"))


def test_nothing_runs_where_cgroups_are_read_only(runtime, bundle):
    script = " && ".join(f"mount -o remount,bind,ro {each.mount_point}" for each in cgroups.hierarchies())
    assert "cgroup" in refusal(runtime, bundle, *after(script))
    run(*after("true"), *runtime.argv("run", "--bundle", bundle.save(), runtime.new_id()))


@pytest.mark.parametrize("destination", ["/", "/proc", "/proc/sys/kernel", "/sys/kernel", "/dev"])
def test_a_mount_over_a_guarded_place_is_refused(runtime, bundle, workdir, destination):
    assert f"mounts[{len(bundle.config['mounts'])}]" in refusal(runtime, bundle.bind(workdir, destination))


def test_a_link_does_not_carry_a_mount_into_proc(runtime, bundle, workdir):
    (bundle.rootfs / "innocent").symlink_to("/proc/sys")
    assert "/innocent" in refusal(runtime, bundle.bind(workdir, "/innocent"))


@pytest.mark.parametrize("name", ["proc", "sys", "dev"])
def test_an_image_whose_kernel_folder_is_a_link_is_refused(runtime, bundle, name):
    (bundle.rootfs / name).rmdir()
    (bundle.rootfs / name).symlink_to("/tmp")
    assert name in refusal(runtime, bundle)
