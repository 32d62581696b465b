"""`cordon plan` shows what a run gets, and launches nothing."""

from testbed import cgroups
from testbed.process import run, write


def test_the_plan_is_what_the_run_gets(explain, runtime, bundle, workdir):
    run("git", "init", workdir / "sub")
    bundle.bind(workdir, "/work").bind("/usr/share", "/share").limit(memory={"limit": 1 << 40}, pids={"limit": 20})
    plan = explain.plan("--bundle", bundle.deadline("9h").command("cat", "/proc/mounts").save())
    assert explain.reports() == [] and not cgroups.existing(bundle.linux["cgroupsPath"])
    assert plan["requested_limits"] == {"memory_bytes": 1 << 40, "pids": 20, "deadline_ns": 9 * 3600 * 10**9}
    assert plan["guards"] == [{"path": "/work/sub/.git", "effect": "read-only", "clause": "git"}]
    assert plan["pinned_folders"] == ["/work/sub"]
    mounts = {each["destination"]: (each["requested"], each["effective"]) for each in plan["mounts"]}
    assert [mounts[path] for path in ("/", "/work", "/share", "/tmp")] == [
        ("rw", "ro"), ("rw", "rw"), ("rw", "ro"), ("none", "rw")]

    real = {line.split()[1]: line.split()[3][:2] for line in runtime.run(bundle).checked().stdout.splitlines()}
    assert {path: real.get(path) for path in mounts} == {path: access[1] for path, access in mounts.items()}
    assert real["/work/sub/.git"] == "ro"
    report = explain.report()
    assert (report["limits"], report["overrides"]) == (plan["limits"], plan["overrides"])


def test_people_get_requested_beside_effective_and_no_values(explain, bundle, workdir):
    bundle.process["env"].append("TOKEN=hunter2")
    policy = write(workdir / "policy.json", '{"ceilings": {"memory": "64MiB"}}')
    args = "--host-policy", policy, "--bundle", bundle.limit(memory={"limit": 1 << 30}).command("\x1b[2J").save()
    text = explain.call("plan", *args).checked().stdout
    assert "  memory    1 GiB      64 MiB\n" in text and "root.readonly: the root is read-only" in text
    assert "TOKEN" in text and "\x1b" not in text
    assert "hunter2" not in text + explain.call("plan", "--json", *args).checked().stdout
    assert explain.call("inspect", *args).stdout == text


def test_it_refuses_what_a_run_would(explain, runtime, bundle):
    result = explain.call("plan", "--bundle", bundle.bind("/", "/host").save())
    assert result.status == 125 and result.stderr.removeprefix("cordon: ") in runtime.run(bundle).stderr
    assert explain.call("plan").status == 2
