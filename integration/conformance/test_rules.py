"""Rules of the runtime spec, the cgroup documentation and the man pages that the validation suite leaves out."""

import os

import pytest

from contract.support import PRIORITY, once, overrides, setting
from testbed import cgroups
from testbed.process import run, write


@pytest.mark.parametrize("kind, file", [("pid", "pid"), ("ipc", "ipc"), ("mount", "mnt"), ("cgroup", "cgroup"),
                                        ("time", "time")])
def test_a_path_must_name_its_type_of_namespace_even_if_it_is_not_joined(runtime, bundle, kind, file):
    def run_with(path):
        bundle.without_namespace(kind).linux["namespaces"].append({"type": kind, "path": str(path)})
        return runtime.run(bundle)

    assert run_with(f"/proc/self/ns/{file}").status == 0
    for path in ("/proc/self/ns/uts", bundle.path / "hosts", bundle.path / "absent"):
        result = run_with(path)
        assert result.status == 125 and "linux.namespaces[" in result.stderr


@pytest.mark.parametrize("path", [":/bin", "/bin:", "/bin::/sbin", ""])
def test_an_empty_entry_of_path_is_the_working_folder(runtime, bundle, path):
    write(bundle.rootfs / "work/tool", "#!/bin/sh\necho ran", 0o755)
    bundle.command("tool").process.update(cwd="/work", env=[f"PATH={path}"])
    assert runtime.run(bundle).output == "ran\n"


def test_a_file_on_path_that_cannot_be_executed(runtime, bundle):
    write(bundle.rootfs / "usr/bin/tool", "")
    (bundle.rootfs / "usr/sbin").mkdir(0o700)
    assert runtime.run(bundle.user(1000).command("absent")).status == 127
    result = runtime.run(bundle.command("tool"))
    assert result.status == 126 and "permission denied" in result.stderr
    write(bundle.rootfs / "bin/tool", "#!/bin/sh\necho later", 0o755)
    assert runtime.run(bundle).output == "later\n"


@pytest.mark.parametrize("lowering, expected", [
    ("chrt --idle 0 ionice -c3", f"{os.SCHED_IDLE} idle"),
    ("chrt --batch 0 ionice -n7", f"{os.SCHED_BATCH} best-effort: prio 7")])
def test_a_lowered_priority_of_the_runtime_is_kept(runtime, bundle, lowering, expected):
    argv = runtime.argv("run", "--bundle", bundle.shell(PRIORITY).save(), runtime.new_id())
    assert run(*lowering.split(), *argv).stdout.split()[1:] == expected.split()


def test_an_idle_cgroup_can_be_updated_and_woken(runtime, bundle):
    weight, half = ("cpu.weight", "50") if cgroups.is_v2() else ("cpu.shares", "512")
    container = runtime.create(bundle.limit(cpu={"idle": 1, "shares": 512}))
    runtime.call("update", "--pids-limit", "20", container.id)
    assert setting(container.pid, "cpu.idle") == "1"
    runtime.call("update", "--cpu-idle", "0", container.id)
    assert (setting(container.pid, "cpu.idle"), setting(container.pid, weight)) == ("0", half)


@pytest.mark.cgroup_v2
def test_an_idle_cgroup_with_a_unified_weight(runtime, bundle):
    container = runtime.create(bundle.limit(unified={"cpu.idle": "1", "cpu.weight": "50"}))
    assert setting(container.pid, "cpu.idle") == "1"


@pytest.mark.parametrize("step, seen", [(1, ""), (-1, "file\n")], ids=["tmpfs last", "bind last"])
def test_a_later_mount_covers_an_earlier_one(runtime, bundle, workdir, step, seen):
    write(workdir / "file", "")
    both = [{"destination": "/data", "source": str(workdir), "options": ["bind"]},
            {"destination": "/data", "type": "tmpfs"}]
    bundle.config["mounts"] += both[::step]
    assert once(runtime, bundle, "ls /data") == seen


def test_a_tmpfs_takes_counts_of_blocks_and_inodes(runtime, bundle):
    for place, options in {"/few": ["nr_blocks=1k", "nr_inodes=10"], "/many": ["size=1m", "nr_inodes=0"]}.items():
        bundle.config["mounts"].append({"destination": place, "type": "tmpfs", "options": options})
    assert once(runtime, bundle, "stat -f -c '%b %c' /few /many") == "1024 10\n256 320\n"
    assert overrides(runtime.create(bundle).state())["mounts./many.nr_inodes"]["effective"] == "320"


def test_swappiness_is_recorded_as_overridden(runtime, bundle):
    container = runtime.create(bundle.limit(memory={"swappiness": 60}))
    assert "linux.resources.memory.swappiness" in overrides(container.state())
