"""Kernel: Cordon's own masks and read-only paths, when the config lists none. No test writes to what it opens."""

from pathlib import Path

from contract.support import answers, everywhere, once, overrides, started
from testbed import cgroups

SETTINGS = ["/proc/sys/kernel/core_pattern", "/proc/sys/vm/overcommit_memory", "/proc/sysrq-trigger",
            "/proc/irq/default_smp_affinity", "/sys/kernel/mm/transparent_hugepage/enabled",
            "/sys/class/mem/null/uevent"]
READ_ONLY = ["/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/sys", "/sys/fs/cgroup"]
MASKED_FILES = ["/proc/allocinfo", "/proc/interrupts", "/proc/kcore", "/proc/keys", "/proc/kpagecount",
                "/proc/kpageflags", "/proc/pagetypeinfo", "/proc/slabinfo", "/proc/timer_list", "/proc/vmallocinfo"]
MASKED_FOLDERS = ["/proc/acpi", "/proc/asound", "/proc/scsi", "/proc/tty/driver", "/sys/devices/virtual/powercap",
                  "/sys/firmware"]


def present(paths):
    return [path for path in paths if Path(path).exists()]


def test_the_kernels_settings_cannot_be_opened_for_writing(runtime, runc, greedy):
    paths = [*present(SETTINGS), "/sys/fs/cgroup/pids.max" if cgroups.is_v2() else "/sys/fs/cgroup/pids/pids.max"]
    script = f"probe open-write {' '.join(paths)}"
    assert answers(everywhere(runtime, greedy, script)) == dict.fromkeys(paths, "EROFS")
    greedy.process["capabilities"] = {}  # uid 0 needs none
    greedy.linux["namespaces"].append({"type": "cgroup"})
    assert answers(once(runc, greedy, script)) == dict.fromkeys(paths, "ok")


def test_the_kernels_trees_are_mounted_read_only(runtime, runc, greedy):
    script = "awk '$6 ~ /^ro/ { print $5 }' /proc/self/mountinfo | sort"
    assert set(present(READ_ONLY)) <= set(everywhere(runtime, greedy, script).split())
    assert not set(READ_ONLY) & set(once(runc, greedy, script).split())


def test_files_that_tell_of_the_host_are_masked(runtime, runc, greedy):
    paths = present(MASKED_FILES)
    script = f"stat -c '%n %t:%T' {' '.join(paths)}"
    assert answers(everywhere(runtime, greedy, script)) == dict.fromkeys(paths, "1:3")
    assert answers(once(runc, greedy, script)) == dict.fromkeys(paths, "0:0")


def test_folders_that_tell_of_the_host_are_masked(runtime, runc, greedy):
    script = f"find {' '.join(present(MASKED_FOLDERS))} -mindepth 1 -maxdepth 1"
    assert everywhere(runtime, greedy, script) == ""
    assert "/sys/firmware/" in once(runc, greedy, script)


def test_the_callers_masks_are_added(runtime, greedy):
    script = "wc -c </etc/passwd; probe open-write /proc/sys/kernel/core_pattern"
    assert not once(runtime, greedy, script).startswith("0\n")
    greedy.linux.update(maskedPaths=["/etc/passwd"], readonlyPaths=["/tmp"])
    assert everywhere(runtime, greedy, script) == "0\n/proc/sys/kernel/core_pattern EROFS\n"
    assert "Read-only file system" in once(runtime, greedy, "touch /tmp/new")


def test_a_sysctl_of_the_whole_machine_is_not_set(runtime, bundle):
    # The value is invalid, so a runtime that tried to write it would fail and change nothing.
    bundle.linux["sysctl"]["vm.overcommit_memory"] = "invalid"
    assert overrides(started(runtime, bundle).state())["linux.sysctl.vm.overcommit_memory"]["effective"] == "not set"


def test_a_namespaced_sysctl_is_written(runtime, bundle):
    bundle.linux["sysctl"]["kernel.msgmax"] = "invalid"
    assert "kernel/msgmax" in runtime.run(bundle).stderr
