"""Every run leaves a true report."""

import json
import os
import resource
import signal
import subprocess
from contextlib import contextmanager

import pytest

from testbed import cgroups, probes, programs
from testbed.debian import USER
from testbed.mounts import tmpfs_at
from testbed.process import SLOWDOWN, run, unique, write
from testbed.terminal import Terminal

SECRET = "hunter2"


def ending(report):
    return report["outcome"], report["status"], report["clean_up"]


def stored_text(explain):
    return (explain.store / "reports/current.jsonl").read_text()


@pytest.mark.parametrize("script, outcome, status", [
    ("true", "exited", 0), ("exit 123", "exited", 123), ("exit 124", "exited", 124), ("exit 137", "exited", 137),
    ("kill -KILL $$", "signaled", 137), (probes.MEMORY_HOG, "memory-limit", 124)])
def test_the_outcome_does_not_come_from_the_status(explain, runtime, bundle, script, outcome, status):
    assert runtime.run(bundle.shell(script).limit(memory={"limit": 32 << 20})).status == status
    report = explain.report()
    assert ending(report) == (outcome, status, "complete")
    assert [attempt["outcome"] for attempt in report["attempts"]] == [outcome]


def test_it_has_the_usage_the_limits_and_the_overrides(explain, runtime, bundle):
    bundle.shell("x=$(head -c 8000000 /dev/zero | tr '\\0' x); (while :; do sleep 600 & done); while :; do :; done")
    bundle.limit(pids={"limit": 10}, cpu={"quota": 10000, "period": 100000}).deadline(f"{3 * SLOWDOWN:g}s")
    assert runtime.run(bundle).status == 123
    report = explain.report()
    usage, limits = report["usage"], report["limits"]
    assert ending(report) == ("deadline", 123, "complete")
    assert (limits["pids"], limits["millicpus"]) == (10, 100)
    assert usage["wall_time_ns"] >= limits["deadline_ns"] > usage["cpu_time_ns"] > 10e6
    assert usage["peak_memory_bytes"] > 8e6 and usage["peak_pids"] >= 10 and usage["refused_forks"] >= 1
    assert usage["throttled_periods"] >= 1 and usage["throttled_time_ns"] > 0
    assert "process.capabilities" in [each["field"] for each in report["overrides"]]


def test_it_follows_a_container_through_its_life(explain, runtime, bundle):
    def now():
        report = explain.report(container.id)
        return report["running"], *ending(report)

    container = runtime.create(bundle.command("sleep", "600"))
    assert now() == (True, "not-started", None, "pending")
    container.start()
    assert now() == (True, "unknown", None, "pending")
    container.kill("TERM")
    container.wait()
    assert now() == (False, "signaled", 143, "pending")
    container.delete()
    deleted = explain.report(container.id)
    assert ending(deleted) == ("signaled", 143, "complete")
    container.delete("--force")
    assert explain.reports() == [deleted]


def test_a_killed_guardian_gives_an_honest_report(explain, runtime, make_bundle):
    by_verb, by_stranger = (runtime.start(make_bundle().command("sleep", "600")) for _ in range(2))
    by_verb.kill("KILL")
    os.kill(by_stranger.pid, signal.SIGKILL)
    for container in by_verb, by_stranger:
        assert container.wait() == 137
        container.delete()
    assert ending(explain.report(by_verb.id)) == ("signaled", 137, "complete")
    report = explain.report(by_stranger.id)
    assert ending(report) == ("unknown", None, "complete")
    assert "wall_time_ns" not in report["usage"] and report["usage"]["cpu_time_ns"] > 0


def test_a_run_whose_state_was_lost_is_unknown(explain, runtime, bundle):
    container = runtime.start(bundle)
    container.wait()
    moved = runtime.root.rename(runtime.root.with_name("moved"))
    report = explain.report(container.id)
    moved.rename(runtime.root)
    assert ending(report) == ("unknown", None, "pending") and "reboot" in report["detail"]


@pytest.mark.parametrize("spoil, status, words", [
    (lambda bundle: bundle.bind("/", "/host"), 125, "refuse to mount"),
    (lambda bundle: bundle.process.update(env=f"TOKEN={SECRET}"), 125, "process.env"),
    (lambda bundle: bundle.command(f"TOKEN={SECRET}"), 127, "not found"),
    (lambda bundle: bundle.config.update(hooks={"createRuntime": [
        {"path": "/bin/sh", "args": ["sh", "-c", f"echo {SECRET}; false"]}]}), 125, "hooks.createRuntime"),
], ids=["refused", "malformed", "missing", "hook"])
def test_a_failed_create_is_reported_without_its_secrets(explain, runtime, bundle, spoil, status, words):
    spoil(bundle)
    container = runtime.create(bundle, check=False)
    assert SECRET in container.stderr or words == "refuse to mount"
    container.delete("--force")
    report, = explain.reports()
    assert ending(report) == ("not-started", status, "complete") and words in report["detail"]
    assert SECRET not in stored_text(explain)


def test_a_program_that_fails_at_start_is_not_started(explain, runtime, bundle):
    write(bundle.rootfs / "bin/broken", "#!/nowhere\n", 0o755)
    container = runtime.create(bundle.command("broken"))
    container.start(check=False)
    assert container.wait() == 127
    container.delete()
    assert ending(explain.report()) == ("not-started", 127, "complete")
    assert runtime.run(bundle).status == 127
    assert ending(explain.report()) == ("not-started", 127, "complete")


@pytest.mark.parametrize("hook, outcome", [("startContainer", "not-started"), ("poststart", "failed")])
def test_a_hook_that_fails_the_start_is_reported(explain, runtime, bundle, hook, outcome):
    bundle.command("sleep", "600").config["hooks"] = {hook: [{"path": "/bin/false"}]}
    assert runtime.run(bundle).status == 125
    report = explain.report()
    assert ending(report) == (outcome, 125, "complete") and f"hooks.{hook}" in report["detail"]


def test_the_store_is_private_and_holds_no_secret(explain, runtime, bundle):
    bundle.process["env"].append(f"TOKEN={SECRET}")
    assert runtime.run(bundle.shell(f"echo $TOKEN {SECRET}")).stdout == f"{SECRET} {SECRET}\n"
    assert explain.report()["program"] == "sh"
    assert SECRET not in stored_text(explain)
    assert [path for path in explain.store.rglob("*") if not path.is_symlink() and path.stat().st_mode & 0o77] == []
    assert "Cordon's own state" in runtime.run(bundle.bind(explain.store / "reports", "/reports")).stderr


def test_the_newest_exact_id_wins_and_then_a_unique_prefix(explain, runtime, bundle):
    for name, status in ("job", 1), ("job", 2), ("job-alpha", 3), ("job-beta", 4):
        runtime.call("run", "--bundle", bundle.shell(f"exit {status}").save(), name, check=False)
    assert [explain.report(name)["status"] for name in ("job", "job-a", "--last")] == [2, 3, 4]
    assert [report["status"] for report in explain.reports()] == [4, 3, 2, 1]
    assert "is the start of 2 ids" in explain.call("report", "job-").stderr
    assert [explain.call("report", *args).status for args in (["other"], ["job", "--last"], [""])] == [125, 2, 2]


def test_an_id_in_use_does_not_hide_its_container(explain, runtime, bundle):
    container = runtime.start(bundle.command("sleep", "600"))
    assert "already exists" in runtime.call("run", "--bundle", bundle.path, container.id, check=False).stderr
    assert explain.report(container.id)["running"]


@contextmanager
def full_disk_at(folder):
    with tmpfs_at(folder, "size=16k"):
        run("dd", "if=/dev/zero", f"of={folder}/filler", check=False)
        yield folder / "filler"


def test_a_full_disk_stops_neither_the_deadline_nor_the_clean_up(explain, runtime, bundle):
    with full_disk_at(explain.store) as filler:
        result = runtime.run(bundle.command("sleep", "600").deadline("200ms"))
        assert result.status == 123 and "the report was not stored" in result.stderr
        assert not list(runtime.root.iterdir()) and not cgroups.existing(bundle.linux["cgroupsPath"])
        assert explain.reports() == []
        filler.unlink()
        runtime.run(bundle)
        assert ending(explain.report()) == ("deadline", 123, "complete")


def test_a_limit_on_file_size_does_not_kill_the_runtime(explain, runtime, bundle):
    runtime.run(bundle)
    os.truncate(explain.store / "reports/current.jsonl", 1 << 20)
    container = runtime.create(bundle, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 19,) * 2))
    container.start()
    assert container.wait() == 0


def test_concurrent_runs_fill_a_bounded_store(explain, runtime, make_bundle):
    runtime.run(make_bundle())
    current = explain.store / "reports/current.jsonl"
    current.write_text("\n" * ((8 << 20) - 10_000))
    names = [unique("box") for _ in range(8)]
    bundles = [make_bundle().save() for _ in names]
    runs = [subprocess.Popen(runtime.argv("run", "--bundle", path, name)) for path, name in zip(bundles, names)]
    assert [each.wait(60 * SLOWDOWN) for each in runs] == [0] * 8
    assert {each["id"]: each["outcome"] for each in explain.reports()} == dict.fromkeys(names, "exited")
    assert current.stat().st_size < 1 << 20


def test_a_stored_version_1_report_is_still_shown(explain):
    text = (programs.CHECKOUT / "tests/report/report_version_1.json").read_text()
    write(explain.store / "reports/previous.jsonl", json.dumps(explain.validated(text, "report")), 0o600)
    assert explain.report("build-7") == json.loads(text)


@pytest.mark.parametrize("variables, coloured", [([], True), (["NO_COLOR=1"], False), (["TERM=dumb"], False)])
def test_colour_is_for_a_terminal(explain, runtime, bundle, variables, coloured):
    runtime.run(bundle)
    with Terminal("env", "-i", *variables, programs.CORDON, "report", "--last") as terminal:
        assert terminal.finish() == 0
        assert "exited" in terminal.output and ("\x1b[" in terminal.output) == coloured
    assert "  outcome   exited\n" in explain.call("report", "--last").stdout


def test_a_report_outlives_an_engines_rm(explain, engine):
    options = ["--rm", "--privileged", f"--env=TOKEN={SECRET}", "--env=CORDON_DEADLINE=1s"]
    assert engine.shell("sleep 30", *options).status == 123
    report, = explain.reports()
    assert explain.report(report["id"][:12]) == report
    assert ending(report) == ("deadline", 123, "complete") and report["usage"]["peak_memory_bytes"] > 0
    assert "capabilities" in [each["clause"] for each in report["overrides"]]
    assert SECRET not in stored_text(explain)


def test_each_restart_has_its_own_report(explain, docker):
    name = docker.start("exec sleep 600")
    docker.call("restart", name)
    docker.call("kill", name)
    docker.call("rm", name)
    newer, older = explain.reports()
    assert (newer["status"], older["status"]) == (137, 143)
    assert explain.report(older["id"]) == newer


def test_the_usage_outlives_systemds_scope(explain, systemd_guest, guest_engine):
    name = guest_engine.start("exec sleep 600")
    guest_engine.call("kill", name)
    guest_engine.call("rm", name)
    guest_engine.shell("exit 3", "--rm")
    user = USER if "rootless" in guest_engine.name else "root"
    listed = explain.validated(systemd_guest.run("/opt/cordon/cordon report --json", user=user).stdout, "report-list")
    reports = listed["reports"][:2]
    assert [ending(each) for each in reports] == [("exited", 3, "complete"), ("signaled", 137, "complete")]
    for report in reports:
        assert report["usage"]["cpu_time_ns"] > 0 and report["usage"]["peak_memory_bytes"] > 0
