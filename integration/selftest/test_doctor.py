"""`cordon doctor` names each gap, and agrees with a real start."""

import json
import os
import shlex
import shutil

import pytest

from testbed import programs, schemas
from testbed.mounts import after
from testbed.process import run, write


def doctor(*wrapper, cordon=programs.CORDON, **how):
    result = run(*wrapper, cordon, "doctor", "--json", "--require", "hard", check=False, **how)
    answer = schemas.checked(result.stdout, "doctor")
    assert result.status == (0 if answer["ok"] else 125) and bool(answer["problems"]) != answer["ok"]
    return {check["name"]: check for check in answer["checks"]}


def failed(checks):
    return {name for name, check in checks.items() if check["status"] == "failed"}


def test_a_good_host_passes():
    checks = doctor()
    assert failed(checks) == set() and {"kernel", "checkpoint-restore", "limits", "user-namespaces"} <= set(checks)
    assert run(programs.CORDON, "check").stdout == run(programs.CORDON, "doctor").stdout


@pytest.mark.parametrize("line", [
    "mount -t tmpfs none /sys/fs/cgroup",
    "for each in $(findmnt -rno TARGET -t cgroup,cgroup2); do mount -o remount,bind,ro $each; done"])
def test_it_fails_where_a_start_does(runtime, bundle, line):
    assert failed(doctor(*after(line))) == {"limits"}
    start = runtime.argv("run", "--bundle", bundle.save(), runtime.new_id())
    assert run(*after(line), *start, check=False).status == 125
    assert "remedy: " in run(*after(line), programs.CORDON, "doctor").stdout


def test_a_user_with_no_session_is_told_the_remedy(workdir):
    user = ["setpriv", "--reuid=1234", "--regid=1234", "--clear-groups"]
    assert "Delegate=" in doctor(*user, cordon=shutil.copy(programs.CORDON, workdir))["limits"]["remedy"]


def test_an_old_kernel_fails():
    assert failed(doctor("setarch", "--uname-2.6")) == {"kernel"}


@pytest.mark.parametrize("call, error, check", [("prctl", "EINVAL", "checkpoint-restore"),
                                                ("seccomp", "ENOSYS", "seccomp"),
                                                ("mount_setattr", "ENOSYS", "system-calls"),
                                                ("unshare", "EPERM", "namespaces")])
def test_a_missing_feature_fails(call, error, check):
    assert check in failed(doctor("strace", "-f", "-o", "/dev/null", "-e", f"inject={call}:error={error}"))


def test_apparmors_restriction_is_named(workdir):
    write(workdir / "apparmor_restrict_unprivileged_userns", "1\n")
    assert "AppArmor" in doctor(*after(f"mount --bind {workdir} /proc/sys/kernel"))["user-namespaces"]["detail"]


def test_a_faulty_host_policy_fails(host_policy):
    host_policy({"ceilings": {"pids": 7}})
    assert "pids 7" in doctor()["host-policy"]["detail"]
    host_policy({"ceilings": {"pids": 0}})
    assert failed(doctor()) == {"host-policy"}


def test_it_tells_whether_an_engine_has_the_runtime(workdir):
    def docker(settings):
        write(workdir / "daemon.json", json.dumps(settings))
        wrapper = after(f"mkdir -p /etc/docker && mount --bind {shlex.quote(str(workdir))} /etc/docker")
        return doctor(*wrapper, env={"PATH": f"{workdir}:{os.environ['PATH']}"})["docker"]

    write(workdir / "docker", "")
    assert docker({})["remedy"] == "sudo cordon install docker"
    assert docker({"runtimes": {"cordon": {"path": "/gone"}}})["status"] == "warning"
    assert docker({"runtimes": {"cordon": {"path": str(programs.RUNTIME)}}})["status"] == "ok"
