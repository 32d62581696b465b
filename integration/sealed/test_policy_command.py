"""`cordon policy`."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from testbed import cgroups, programs, schemas
from testbed.fixtures import HOST_POLICY, new_folder
from testbed.process import run, unique, write
from testbed.runtime import Runtime

USER = ["setpriv", "--reuid=1234", "--regid=1234", "--clear-groups"]


@pytest.fixture
def cordon(workdir):
    """A copy that every user can run."""
    return shutil.copy(programs.CORDON, workdir)


def test_show_lists_the_callers_grants(admin, cordon):
    admin.policy["grants"].append({**admin.grant, "id": "theirs", "caller_uids": [1234]})
    admin.apply()
    assert [grant["contract"] for grant in admin.call("show")["grants"]] == ["nightly:1:1"]
    text = run(*USER, cordon, "policy", "show").stdout
    assert "theirs:1:1" in text and "nightly" not in text


def test_root_of_a_user_namespace_is_not_root(admin, cordon):
    admin.apply()
    show = [cordon, "policy", "show", "--json"]
    nested = run(*USER, "unshare", "-Ur", "unshare", "-Ur", *show, check=False)
    assert nested.status == 125 and "claims uid 0" in nested.stderr
    session = Path("/run/user/1234")
    session.mkdir(parents=True)
    os.chown(session, 1234, 1234)
    answer = schemas.checked(run(*USER, "unshare", "-Ur", *show).stdout, "policy-output")
    assert (answer["caller_uid"], answer["grants"]) == (1234, [])
    shutil.rmtree(session)


def test_check_installs_nothing_and_apply_nothing_faulty(admin):
    write(admin.file, json.dumps(admin.policy))
    assert admin.call("check", admin.file)["grants"][0]["id"] == "nightly" and not HOST_POLICY.exists()
    admin.apply()
    before = HOST_POLICY.read_text()
    write(admin.file, json.dumps({**admin.policy, "profiles": {}}))
    for action in ("check", "apply"):
        result = run(programs.CORDON, "policy", action, admin.file, check=False)
        assert result.status == 125 and "grants[0].profile" in result.stderr
    assert HOST_POLICY.read_text() == before


def test_each_apply_gets_its_own_epoch(admin):
    write(admin.file, "\ufeff" + json.dumps({**admin.policy, "epoch": 1}, indent=1).replace("\n", "\r\n"))
    applies = [subprocess.Popen([programs.CORDON, "policy", "apply", admin.file, "--json"], stdout=subprocess.PIPE,
                                umask=0o077) for _ in range(8)]
    assert sorted(json.loads(each.communicate(timeout=60)[0])["epoch"] for each in applies) == list(range(1, 9))
    assert HOST_POLICY.stat().st_mode & 0o777 == 0o644


def test_a_damaged_policy_is_replaced_only_with_an_epoch(admin):
    write(HOST_POLICY, "{")
    assert "epoch is unknown" in run(programs.CORDON, "policy", "apply", write(admin.file, "{}"), check=False).stderr
    admin.policy["epoch"] = 40
    assert admin.apply()["epoch"] == 40


def test_revoke_active_ends_only_runs_whose_grant_is_gone(admin, runtime, make_bundle):
    elsewhere = Runtime(programs.RUNTIME, new_folder("runtime"))
    kept = runtime.start(admin.approved(runtime, make_bundle().command("sleep", "61")))
    plain = runtime.start(make_bundle().command("sleep", "60"))
    first = runtime.start(admin.approved(runtime, make_bundle().command("sleep", "60")))
    paused = elsewhere.start(admin.sealed(make_bundle().command("sleep", "60")))
    elsewhere.call("pause", paused.id)
    admin.grant["workloads"].pop()
    assert admin.apply()["ended"] == [] and first.state()["status"] == "running"
    assert sorted(admin.apply("--revoke-active")["ended"]) == sorted([first.id, paused.id])
    assert [each.state()["status"] for each in (kept, plain, first, paused)] == ["running"] * 2 + ["stopped"] * 2
    elsewhere.clean_up()
    runtime.clean_up()
    assert os.listdir("/run/cordon-sealed") == []


@pytest.fixture
def as_user():
    """A command line for uid 1234, with a runtime folder and cgroups of its own, as a login would give."""
    session = Path("/run/user/1234")
    own = [each.mount_point / unique("user") for each in cgroups.hierarchies() if each.kind == "cgroup"]
    session.mkdir(parents=True)
    for folder in own:
        cgroups.make(folder)
    run("chown", "-R", "1234:1234", session, *own)
    enter = "".join(f"echo $$ >{each}/cgroup.procs; " for each in own)
    yield ["sh", "-ec", f'{enter}exec "$@"', "sh", *USER]
    shutil.rmtree(session)


@pytest.mark.cgroup_v1
def test_root_revokes_a_users_run(admin, as_user, cordon, workdir):
    job = ["--", "sh", "-c", "cat /sys/fs/cgroup/pids/pids.max; exec sleep 60"]
    folder = new_folder("job")
    plan = json.loads(run(*as_user, cordon, "plan", "--json", *job, cwd=folder).stdout)
    admin.grant.update(caller_uids=[1234], workloads=[plan["workload_digest"]])
    admin.apply()
    contract = write(workdir / "contract.json", '{"grant": "nightly", "revision": 1, "epoch": 1}')
    with subprocess.Popen([*as_user, cordon, "--sealed", "--workload-contract", contract, *job], cwd=folder,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as sealed:
        assert sealed.stdout.readline() == b"300\n"
        admin.policy["grants"] = []
        assert len(admin.apply("--revoke-active")["ended"]) == 1
        assert sealed.wait(timeout=30) == 137
