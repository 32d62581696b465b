"""Who gets a profile's ceilings, and what they do not get."""

import json
from pathlib import Path

import pytest

from testbed import programs, schemas
from testbed.fixtures import HOST_POLICY
from testbed.process import run, write

PIDS = "cat /sys/fs/cgroup/pids.max /sys/fs/cgroup/pids/pids.max 2>/dev/null; true"


def ask(verb, *words, **how):
    return schemas.checked(run(programs.CORDON, verb, "--json", *words, **how).stdout, verb)


def reported_refusal():
    report = ask("report", "--last")
    assert (report["outcome"], report["status"]) == ("not-started", 125)
    return report["detail"]


def test_plan_prints_the_digest_and_the_profiles_limits(admin, runtime, bundle):
    admin.approved(runtime, bundle)
    assert ask("plan", "--bundle", bundle.save())["limits"]["pids"] == 300
    bundle.config["annotations"].clear()
    assert [ask("plan", "--bundle", bundle.save())["workload_digest"]] == admin.grant["workloads"]
    assert admin.grant["workloads"][0] in run(programs.CORDON, "plan", "--bundle", bundle.save()).stdout


def test_only_the_sealed_run_gets_the_profile(admin, runtime, make_bundle):
    assert runtime.run(admin.approved(runtime, make_bundle().shell(PIDS))).stdout == "300\n"
    assert runtime.run(make_bundle().shell(PIDS)).stdout == "20\n"


def test_only_a_sealed_runs_report_names_a_contract(admin, runtime, make_bundle):
    runtime.run(admin.approved(runtime, make_bundle())).checked()
    assert ask("report", "--last")["contract"] == {"grant": "nightly", "revision": 1, "epoch": 2, "caller_uid": 0,
                                                   "workload_digest": admin.grant["workloads"][0]}
    assert f"{admin.contract}, for uid 0\n" in run(programs.CORDON, "report", "--last").stdout
    runtime.run(make_bundle()).checked()
    assert "contract" not in ask("report", "--last")


def test_a_contract_lifts_no_clause(admin, runtime, runc, bundle):
    bundle.shell("ls /sys/class/net; grep CapEff /proc/self/status; touch /x").without_namespace("network")
    result = runtime.run(admin.approved(runtime, bundle))
    assert result.stdout == "lo\nCapEff:\t0000000000000000\n" and "Read-only" in result.stderr
    assert runc.run(bundle).status == 0


@pytest.mark.parametrize("contract, cause", [("other:1:2", "has no grant"), ("nightly:2:2", "revision 1, not 2"),
                                             ("nightly:1:1", "epoch 2, not 1"), ("nightly", "is not a contract")])
def test_a_wrong_contract_runs_nothing(admin, runtime, bundle, contract, cause):
    assert runtime.run(admin.approved(runtime, bundle.shell("echo ran"))).stdout == "ran\n"
    bundle.config["annotations"]["dev.cordon.contract"] = contract
    result = runtime.run(bundle)
    assert (result.status, result.stdout) == (125, "") and cause in result.stderr
    assert cause in reported_refusal()


def test_another_workload_or_caller_runs_nothing(admin, runtime, bundle):
    admin.approved(runtime, bundle.shell("echo ran"))
    assert "does not list this workload" in runtime.run(bundle.shell("echo other")).stderr
    admin.grant["caller_uids"] = [1000]
    admin.apply()
    result = runtime.run(admin.sealed(bundle.shell("echo ran")))
    assert result.stdout == "" and "does not list the caller, uid 0" in result.stderr


@pytest.mark.parametrize("change, cause", [
    (lambda policy: policy.update(epoch=3), "epoch 3, not 2"),
    (lambda policy: policy.update(grants=[]), "has no grant"),
    (lambda policy: policy["profiles"]["big"]["ceilings"].update(pids=299), "has changed")])
def test_start_admits_again(admin, runtime, bundle, change, cause):
    container = runtime.create(admin.approved(runtime, bundle.shell("echo ran")))
    policy = json.loads(HOST_POLICY.read_text())
    change(policy)
    HOST_POLICY.write_text(json.dumps(policy))
    assert cause in container.start(check=False).stderr
    assert (container.state()["status"], container.stdout) == ("stopped", "")
    container.delete()
    assert cause in reported_refusal()


def test_run_admits_again_before_release(admin, runtime, bundle):
    admin.approved(runtime, bundle.shell("echo ran"))
    bundle.config["hooks"] = {"createRuntime": [{"path": "/bin/rm", "args": ["rm", str(HOST_POLICY)]}]}
    result = runtime.run(bundle)
    assert (result.status, result.stdout) == (125, "") and "for release" in result.stderr


def test_the_policy_can_require_a_contract(admin, runtime, make_bundle):
    early = runtime.create(make_bundle().shell("echo ran"))
    admin.policy["require_contract"] = True
    bundle = admin.approved(runtime, make_bundle().shell("echo ran"))
    assert runtime.run(bundle).stdout == "ran\n"
    bundle.config["annotations"].clear()
    result = runtime.run(bundle)
    assert (result.status, result.stdout) == (125, "") and admin.grant["workloads"][0] in result.stderr
    assert "requires a contract" in early.start(check=False).stderr and early.stdout == ""


def test_update_stays_within_the_profile(admin, runtime, bundle):
    container = runtime.start(admin.approved(runtime, bundle.command("sleep", "60").limit(pids={"limit": 10})))
    limit = next(Path("/sys/fs/cgroup", kind, bundle.linux["cgroupsPath"][1:], "pids.max") for kind in ("pids", "")
                 if Path("/sys/fs/cgroup", kind).exists())
    for asked, given in ((200, "200\n"), (5000, "300\n")):
        runtime.call("update", "--pids-limit", asked, container.id)
        assert limit.read_text() == given
    admin.policy["profiles"]["big"]["ceilings"]["pids"] = 5000
    admin.apply()
    assert "has changed" in runtime.call("update", "--pids-limit", 5000, container.id, check=False).stderr
    assert limit.read_text() == "300\n"


def test_exec_is_refused(admin, runtime, make_bundle):
    sealed = runtime.start(admin.approved(runtime, make_bundle().command("sleep", "60")))
    assert "sealed container" in sealed.exec("echo ran").stderr
    assert runtime.start(make_bundle().command("sleep", "60")).exec("echo ran").stdout == "ran\n"


def test_the_digest_holds_from_run_to_run_of_an_engine(admin, engine, workdir):
    def attempt(*options):
        return engine.shell(PIDS, "-e", f"CORDON_CONTRACT={admin.contract}", "-e", "A=1", "-v", f"{workdir}:/work",
                            "-v", "/anonymous", "--tmpfs", "/scratch", "--pids-limit", "1000", *options)

    admin.approve(attempt)
    assert [attempt().stdout for _ in range(2)] == ["300\n"] * 2
    for options in (["-e", "B=1"], ["-e", "HOSTNAME=x"], ["-v", f"{workdir}:/more"]):
        result = attempt(*options)
        assert result.stdout == "" and "does not list this workload" in result.stderr


def test_the_command_takes_a_contract_file(admin, workdir):
    command = ["--", "sh", "-c", PIDS]
    admin.policy["profiles"]["big"]["ceilings"]["deadline"] = "6h"
    admin.grant["workloads"] = [ask("plan", *command, cwd=workdir)["workload_digest"]]
    admin.apply()
    file = write(admin.file.with_name("contract.json"), json.dumps({"grant": "nightly", "revision": 1, "epoch": 1}))
    schemas.checked(file.read_text(), "contract")
    sealed = ["--sealed", "--workload-contract", file]

    def cordon(*options):
        result = run(programs.CORDON, *options, *command, cwd=workdir, check=False)
        return result.status, result.stdout

    assert [cordon(), cordon(*sealed), cordon(*sealed, "--pids=100")] == [(0, "20\n"), (0, "300\n"), (0, "100\n")]
    assert ask("plan", *sealed, *command, cwd=workdir)["limits"]["deadline_ns"] == 6 * 3600 * 10**9
    for option in ("--allow-network", "--enforcement=watchdog", "--env=A=1"):
        assert cordon(*sealed, option) == (125, "")
        assert "admit the contract" in reported_refusal()
    assert cordon("--sealed") == cordon(*sealed[1:]) == (2, "")
