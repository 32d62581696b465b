"""The Git clause, layout by layout. The host's own git judges whether the workload got through."""

import os

import pytest

from testbed.process import run, write
from workspace.git_layouts import LAYOUTS, SET_MARK, config_is_marked, git, repository


def snapshot(folder):
    return sorted(str(path) for path in folder.rglob("*"))


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_hosts_git_sees_no_change(name, runtime, runc, bundle, workdir):
    top = repository(workdir / "top")
    case = LAYOUTS[name](top)
    mounts = {"/work": top, **case.mounts}
    for destination, source in mounts.items():
        bundle.bind(source, destination)
    bundle.shell(f"cd /work; {case.script}; touch /work/built")

    runtime.run(bundle).checked()
    assert not case.got_through()
    assert (mounts["/work"] / "built").exists()

    # The usual hardening by hand. A bind cannot guard a link, and alone would guard a worktree's gitfile.
    if (dot_git := mounts["/work"] / ".git").is_dir() and not dot_git.is_symlink():
        bundle.bind(dot_git, "/work/.git", "ro")
    runc.run(bundle).checked()
    assert case.got_through()


def test_dot_git_cannot_be_changed_moved_or_linked_to(runtime, bundle, workdir):
    repository(workdir)
    before = snapshot(workdir)
    result = runtime.run(bundle.bind(workdir, "/work").shell(
        "cd /work; touch .git/x; mv .git old; ln .git/config copy; rm -rf .git"))
    for message in ("Read-only file system", "Device or resource busy", "cross-device link"):
        assert message in result.stderr
    assert snapshot(workdir) == before


def test_rename_and_link_work_across_pinned_folders(runtime, bundle, workdir):
    repository(workdir / "a/b")
    inode = write(workdir / "file", "").stat().st_ino
    run("chown", "-R", "1000:1000", workdir)
    runtime.run(bundle.bind(workdir, "/work").shell("cd /work; mv file a/b/file && ln a/b/file a/link")).checked()
    assert (workdir / "a/link").stat().st_ino == inode


def test_planted_metadata_shows_nothing_outside_and_leaves_nothing(runtime, bundle, workdir):
    outside = repository(workdir / "outside")
    top = repository(workdir / "top")
    write(outside / ".git/secret", "the secret\n")
    write(top / "file/.git", f"gitdir: {outside}/.git\n")
    write(top / ".git/objects/info/alternates", f"{outside}/.git\n")
    git(top, "config", "core.hooksPath", "absent/hooks")
    (top / "link").mkdir()
    (top / "link/.git").symlink_to(outside / ".git")
    before = snapshot(workdir)
    bundle.bind(top, "/work").shell(f"readlink /work/link/.git; cat /work/*/.git/secret {outside}/.git/secret")
    assert runtime.run(bundle).stdout == f"{outside}/.git\n"
    assert snapshot(workdir) == before


def test_the_host_policy_exempts_a_folder(runtime, bundle, workdir, host_policy):
    repository(workdir)
    fetched = repository(workdir / "build/_deps/library")
    bundle.bind(workdir, "/work").shell("rm -rf /work/build /work/.git")
    runtime.run(bundle)
    assert (fetched / ".git/HEAD").exists()
    host_policy({"git_exempt_folders": ["build/_deps"]})
    runtime.run(bundle)
    assert not (workdir / "build").exists()
    assert (workdir / ".git/HEAD").exists()


def test_a_thousand_nested_repositories(runtime, bundle, workdir):
    for number in range(1000):
        write(workdir / f"{number % 30}/{number}/.git/HEAD", "ref: refs/heads/main\n")
    script = "for git in /work/*/*/.git; do [ -w $git/.. ] && ! true > $git/x && echo; done"
    assert runtime.run(bundle.bind(workdir, "/work").shell(script)).stdout == "\n" * 1000


def test_a_repository_beyond_path_max(runtime, runc, bundle, workdir):
    name, depth = "d" * 200, 30
    folder = os.open(workdir, os.O_RDONLY)
    for part in [name] * depth + [".git"]:
        os.mkdir(part, dir_fd=folder)
        parent, folder = folder, os.open(part, os.O_RDONLY, dir_fd=folder)
        os.close(parent)
    os.close(folder)
    bundle.bind(workdir, "/work").shell(
        f"cd /work; for i in $(seq {depth}); do cd -P {name} || exit; done; touch built && touch .git/x")
    assert ".git/x: Read-only file system" in runtime.run(bundle).stderr
    assert runc.run(bundle).status == 0


def test_through_an_engine(engine, workdir):
    nested = repository(workdir / "a/b")
    script, options = f"{SET_MARK} /work/a/b/.git/config", ["--volume", f"{workdir}:/work"]
    assert "Read-only file system" in engine.shell(script, *options).stderr
    engine.control.shell(script, *options, check=True)
    assert config_is_marked(nested)()
