"""`cordon audit` lists what a run left that the host's git would trust."""

import os
import shutil

from testbed.process import run, write

BARE = "bare() { mkdir -p $1/objects $1/refs; echo 'ref: refs/heads/main' > $1/HEAD; }; cd /work; "


def work(runtime, bundle, workdir, script):
    runtime.run(bundle.bind(workdir, "/work").shell(BARE + script)).checked()


def test_it_lists_what_is_new_and_nothing_else(explain, runtime, bundle, workdir):
    run("git", "init", workdir)
    run("git", "init", "--bare", workdir / "old.git")
    for key, value in ("core.hooksPath", "hooks"), ("include.path", "../settings"), ("include.path", "../never"):
        run("git", "-C", workdir, "config", "--add", key, value)
    work(runtime, bundle, workdir, "bare a/.git; bare a/.git/modules/m; bare b; mkdir c d hooks; touch settings; "
                                   "echo 'gitdir: ../b' > c/.git; ln -s ../b d/.git; bare e; echo no > e/HEAD")
    assert run("git", "-C", workdir / "b", "rev-parse", "--absolute-git-dir").stdout == f"{workdir}/b\n"
    assert explain.audit() == {(kind, str(workdir / path)) for kind, path in [
        ("repository", "a/.git"), ("repository", "c/.git"), ("repository", "d/.git"), ("bare-repository", "b"),
        ("named-path", "hooks"), ("named-path", "settings")]}


def test_ordinary_work_gives_nothing(explain, runtime, bundle, workdir, host_policy):
    host_policy({"git_exempt_folders": ["build"]})
    run("git", "init", workdir)
    run("git", "init", workdir / "build/old")
    write(workdir / ".local/state/cordon/reports/current.jsonl", "")
    work(runtime, bundle, workdir, "mkdir src; touch src/HEAD; bare build/new/.git")
    assert explain.audit(status=0) == set()
    assert f"is new in {workdir}" in explain.call("audit", "--last").stdout
    shutil.rmtree(workdir)
    assert explain.audit(status=0) == set()


def test_it_copes_with_odd_files(explain, runtime, bundle, workdir):
    work(runtime, bundle, workdir, """
        mkdir fifo loop; mkfifo fifo/.git; ln -s .git loop/.git; ln -s / root
        bare pipe; rm pipe/HEAD; mkfifo pipe/HEAD
        bare huge; truncate -s 100G huge/HEAD
        bare .local/state/cordon/.git
        mkdir -p "$(printf 'a\\033[2J\\nb\\377')/.git" """)
    deep = os.open(workdir, os.O_PATH)
    for name in ["d" * 200] * 50 + [".git"]:
        os.mkdir(name, dir_fd=deep)
        parent, deep = deep, os.open(name, os.O_PATH, dir_fd=deep)
        os.close(parent)
    os.close(deep)
    assert explain.audit() == {(kind, f"{workdir}/{path}") for kind, path in [
        ("repository", "loop/.git"), ("bare-repository", "huge"),
        ("unsearched", ".local/state/cordon"), ("repository", "a\x1b[2J\nb\udcff/.git"),
        ("repository", ("d" * 200 + "/") * 50 + ".git")]}
    assert "a\\x1b[2J\\x0ab" in explain.call("audit", "--last").stdout


def test_a_workspace_that_became_a_link_is_not_followed(explain, runtime, bundle, workdir):
    (workdir / "inner").mkdir()
    work(runtime, bundle, workdir / "inner", "true")
    (workdir / "inner").rmdir()
    (workdir / "inner").symlink_to("/usr")
    assert explain.audit() == {("unsearched", f"{workdir}/inner")}


def test_a_restart_does_not_vouch_for_the_run_before(explain, docker, workdir):
    name = docker.new_name()
    docker.shell("mkdir -p /work/a/.git 2>/dev/null", f"--volume={workdir}:/work", name=name).checked()
    docker.call("start", "--attach", name)
    container_id = docker.inspect(name)["Id"]
    docker.call("rm", name)
    assert explain.report(container_id)["workspaces"][0]["repositories"] == ["a/.git"]
    assert explain.audit(container_id[:12]) == {("repository", f"{workdir}/a/.git")}


def test_it_works_after_rm(explain, docker, workdir):
    docker.shell(BARE + "bare x", "--rm", f"--volume={workdir}:/work").checked()
    assert explain.audit() == {("bare-repository", f"{workdir}/x")}
