"""The settings of config.json that weaken no clause are honoured."""

import os
from pathlib import Path

import pytest

from contract.support import MIB, PRIORITY, everywhere, once, setting
from testbed import probes
from testbed.mounts import tmpfs_at
from testbed.process import run, write

FIRST_ID = 200_000


def mount_tmpfs(bundle, destination, *options):
    bundle.config["mounts"].append({"destination": destination, "type": "tmpfs", "source": "tmpfs",
                                    "options": list(options)})
    return bundle


def test_rlimits(runtime, bundle):
    bundle.process["rlimits"] = [{"type": "RLIMIT_NOFILE", "soft": 100, "hard": 200},
                                 {"type": "RLIMIT_CORE", "soft": 0, "hard": 0}]
    assert everywhere(runtime, bundle, "echo $(ulimit -Sn) $(ulimit -Hn) $(ulimit -Hc)") == "100 200 0\n"


def test_umask_and_groups(runtime, runc, bundle):
    bundle.process["user"] = {"uid": 1000, "gid": 1001, "umask": 0o027, "additionalGids": [5, 77]}
    script = "umask; grep -E '^(Uid|Gid|Groups):' /proc/self/status"
    assert everywhere(runtime, bundle, script) == once(runc, bundle, script)
    assert once(runtime, bundle, script).split()[-3:] == ["Groups:", "5", "77"]


def test_the_runtimes_groups_are_not_inherited(runtime, bundle):
    script = "grep Groups: /proc/self/status"
    in_a_group = ["setpriv", "--groups=77"]
    argv = runtime.argv("run", "--bundle", bundle.shell(script).save(), runtime.new_id())
    assert "77" not in run(*in_a_group, *argv).stdout
    assert "77" in run(*in_a_group, "sh", "-c", script).stdout


def test_namespaced_sysctls_apply_inside_only(runtime, greedy):
    wanted = {"net.ipv4.ip_default_ttl": "33", "kernel.msgmax": "4321", "fs.mqueue.msg_max": "21"}
    greedy.linux["sysctl"] = wanted
    files = [f"/proc/sys/{name.replace('.', '/')}" for name in wanted]
    assert everywhere(runtime, greedy, f"cat {' '.join(files)}").split() == list(wanted.values())
    assert not {Path(file).read_text().strip() for file in files} & set(wanted.values())


def test_hostname_and_domainname(runtime, bundle):
    bundle.config.update(hostname="builder", domainname="example.test")
    script = "cd /proc/sys/kernel; cat hostname domainname"
    assert everywhere(runtime, bundle, script) == "builder\nexample.test\n"


def test_a_time_namespace(runtime, bundle):
    script = "[ $(cut -d. -f1 /proc/uptime) -ge 1000000000 ] && echo shifted"
    assert once(runtime, bundle, script) == ""
    bundle.linux["namespaces"].append({"type": "time"})
    bundle.linux["timeOffsets"] = {"boottime": {"secs": 1_000_000_000}, "monotonic": {"secs": 1_000_000_000}}
    assert everywhere(runtime, bundle, script) == "shifted\n"
    assert runtime.run(bundle.deadline("50ms").shell("exec sleep 600")).status == 123


def test_a_user_namespace(runtime, bundle, workdir):
    for folder in (bundle.rootfs, workdir):
        run("chown", "-hR", f"{FIRST_ID}:{FIRST_ID}", folder)
    mapping = [{"containerID": 0, "hostID": FIRST_ID, "size": 65536}]
    bundle.bind(workdir, "/work").linux.update(uidMappings=mapping, gidMappings=mapping)
    bundle.linux["namespaces"].append({"type": "user"})
    script = f"touch /work/made /tmp/made ~/made; echo $(id -u) $(cat /proc/self/uid_map); {probes.CONFINEMENT}"
    assert everywhere(runtime, bundle, script) == f"0 0 {FIRST_ID} 65536\n{probes.CONFINED}"
    assert (workdir / "made").stat().st_uid == FIRST_ID
    assert "ok" not in everywhere(runtime, bundle, "probe meddle 1")
    assert runtime.run(bundle.deadline("50ms").shell("exec sleep 600")).status == 123


def test_an_id_mapped_mount(runtime, bundle, workdir):
    os.chown(write(workdir / "file", ""), 1234, 1234)
    bundle.bind(workdir, "/work")
    assert once(runtime, bundle, "stat -c %u:%g /work/file") == "1234:1234\n"
    mapping = [{"containerID": 1234, "hostID": 4321, "size": 1}]
    bundle.config["mounts"][-1].update(options=["rbind", "idmap"], uidMappings=mapping, gidMappings=mapping)
    assert once(runtime, bundle, "stat -c %u:%g /work/file") == "4321:4321\n"


@pytest.mark.parametrize("option, flag", [("ro", "ro"), ("rro", "ro"), ("rnoexec", "noexec"), ("rnoatime", "noatime")])
def test_mount_options_reach_submounts(runtime, bundle, workdir, option, flag):
    bundle.bind(workdir, "/plain").bind(workdir, "/work", option)
    with tmpfs_at(workdir / "inner"):
        table = once(runtime, bundle, "cat /proc/self/mountinfo")
    flags = {line.split()[4]: line.split()[5].split(",") for line in table.splitlines()}
    assert flag in flags["/work/inner"] and flag not in flags["/plain/inner"]


@pytest.mark.parametrize("size", [[], ["size=1m"]], ids=["unsized", "sized"])
def test_tmpcopyup(runtime, bundle, size):
    for name in ("copied", "hidden"):
        write(bundle.rootfs / name / "file", "image\n")
    mount_tmpfs(mount_tmpfs(bundle, "/copied", "tmpcopyup", *size), "/hidden", *size)
    assert once(runtime, bundle, "echo more >>/copied/file; cat /copied/file; ls /hidden") == "image\nmore\n"
    assert (bundle.rootfs / "copied/file").read_text() == "image\n"


def test_a_cpuset(runtime, bundle):
    cpu = str(max(os.sched_getaffinity(0)))
    bundle.limit(cpu={"cpus": cpu})
    assert everywhere(runtime, bundle, "grep Cpus_allowed_list /proc/self/status").split()[1] == cpu


@pytest.mark.cgroup_v1
def test_weights_and_io_limits_on_v1(runtime, bundle):
    disk = min(Path("/sys/block").glob("*/dev")).read_text().strip()
    major, minor = map(int, disk.split(":"))
    bundle.limit(cpu={"shares": 512},
                 blockIO={"throttleReadBpsDevice": [{"major": major, "minor": minor, "rate": MIB}]})
    pid = runtime.create(bundle).pid
    assert (setting(pid, "cpu.shares"), setting(pid, "blkio.throttle.read_bps_device")) == ("512", f"{disk} {MIB}")


@pytest.mark.cgroup_v2
def test_io_huge_page_and_unified_limits_on_v2(runtime, bundle):
    bundle.limit(hugepageLimits=[{"pageSize": "2MB", "limit": 4 * MIB}],
                 unified={"memory.high": str(64 * MIB), "cpu.weight": "50", "io.weight": "default 70"})
    pid = runtime.create(bundle).pid
    files = ["hugetlb.2MB.max", "memory.high", "cpu.weight", "io.weight"]
    assert [setting(pid, file) for file in files] == [str(4 * MIB), str(64 * MIB), "50", "default 70"]


def test_a_lower_priority(runtime, bundle):
    bundle.process.update(scheduler={"policy": "SCHED_BATCH", "nice": 19},
                          ioPriority={"class": "IOPRIO_CLASS_BE", "priority": 7})
    assert everywhere(runtime, bundle, PRIORITY) == f"19 {os.SCHED_BATCH} best-effort: prio 7\n"
