"""Id-mapped workspaces."""

import os

import pytest

from testbed.process import run, write

OWNER = (1000, 1001)


def owner_of(path):
    return path.stat().st_uid, path.stat().st_gid


def give(folder, owner=OWNER):
    write(folder / "private", "mine\n", 0o600)
    write(folder / "lib/.git/HEAD", "ref: refs/heads/main\n")
    run("chown", "-R", "{}:{}".format(*owner), folder)
    folder.chmod(0o750)
    return folder


def map_last_mount(bundle, on_disk, shown):
    ranges = [{"containerID": on_disk, "hostID": shown, "size": 1}]
    bundle.config["mounts"][-1].update(uidMappings=ranges, gidMappings=ranges, options=["rbind", "idmap"])


@pytest.fixture
def workspace(workdir):
    return give(workdir)


@pytest.fixture
def unmappable(workdir):
    run("mount", "-t", "ramfs", "ramfs", workdir)
    return give(workdir)


@pytest.mark.parametrize("user", [(0, 0), OWNER, (1234, 1234)], ids=str)
def test_the_process_works_as_the_owner(user, runtime, bundle, workspace):
    bundle.user(*user).bind(workspace, "/work").shell("cd /work; cat private; touch new; stat -c %u:%g . lib/.git")
    assert runtime.run(bundle).checked().stdout == "mine\n" + "{}:{}\n".format(*user) * 2
    assert owner_of(workspace / "new") == OWNER


def test_root_without_capabilities_needs_the_map(runc, bundle, workspace):
    bundle.process["capabilities"] = {}
    assert "Permission denied" in runc.run(bundle.bind(workspace, "/work").shell("touch /work/new")).stderr


def test_other_owners_files_stay_as_they_are(runtime, bundle, workspace):
    os.chown(write(workspace / "shared", "", 0o666), 1500, 1500)
    write(workspace / "roots", "the secret", 0o600)
    result = runtime.run(bundle.bind(workspace, "/work").shell("cd /work; echo x > shared; mv shared moved; cat roots"))
    assert (workspace / "moved").read_text() == "x\n"
    assert owner_of(workspace / "moved") == (1500, 1500)
    assert "roots': Permission denied" in result.stderr


def test_a_read_only_mount_is_mapped_too(runtime, bundle, workspace):
    assert runtime.run(bundle.bind(workspace, "/work", "ro").shell("cat /work/private")).stdout == "mine\n"


@pytest.mark.parametrize("asks_for_map", [False, True])
def test_roots_files_are_never_mapped_to_a_user(asks_for_map, runtime, bundle, workdir):
    write(workdir / "private", "the secret", 0o600)
    bundle.user(1000).bind(workdir, "/work").shell("cat /work/private; touch /work/new")
    if asks_for_map:
        map_last_mount(bundle, 0, 1000)
    assert runtime.run(bundle).stderr.count("Permission denied") == 2
    os.chown(workdir, 1000, 1000)
    os.chown(workdir / "private", 1000, 1000)
    if asks_for_map:
        map_last_mount(bundle, 1000, 1000)
    assert runtime.run(bundle).checked().stdout == "the secret"


def test_the_callers_own_map_applies(runtime, bundle, workdir):
    give(workdir, (1000, 1000)).chmod(0o755)
    map_last_mount(bundle.bind(workdir, "/work").shell("stat -c %u:%g /work"), 1000, 77)
    assert runtime.run(bundle).stdout == "77:77\n"


def test_where_no_map_is_possible_the_error_gives_the_user(runtime, bundle, unmappable):
    result = runtime.run(bundle.bind(unmappable, "/work").shell("touch /work/new"))
    assert result.status == 125
    assert "--user 1000:1001" in result.stderr
    runtime.run(bundle.user(*OWNER)).checked()


def test_a_read_only_mount_does_without_a_map(runtime, bundle, unmappable):
    unmappable.chmod(0o755)
    assert runtime.run(bundle.bind(unmappable, "/work", "ro").shell("ls /work")).stdout == "lib\nprivate\n"


@pytest.mark.parametrize("kind, shown", [("tmpfs", 0), ("ramfs", 1000)])
def test_a_submount_is_mapped_where_it_can_be(kind, shown, runtime, bundle, workspace):
    (workspace / "sub").mkdir()
    run("mount", "-t", kind, kind, workspace / "sub")
    give(workspace / "sub")
    assert runtime.run(bundle.bind(workspace, "/work").shell("stat -c %u /work /work/sub")).stdout == f"0\n{shown}\n"


@pytest.mark.usefixtures("_containerd")  # so that --no-engine leaves it out
@pytest.mark.parametrize("name", ["docker", "remapped_docker", "podman4", "podman5"])
def test_through_an_engine(name, request, workspace):
    result = request.getfixturevalue(name).shell("cd /work; cat private; touch new lib/.git/x; mv lib old",
                                                 "--volume", f"{workspace}:/work")
    assert result.stdout == "mine\n"
    assert owner_of(workspace / "new") == OWNER
    assert sorted(path.name for path in (workspace / "lib/.git").iterdir()) == ["HEAD"]


def test_guards_and_submounts_in_a_user_namespace(remapped_docker, workspace):
    (workspace / "lib/cache").mkdir()
    run("mount", "-t", "tmpfs", "tmpfs", workspace / "lib/cache")
    os.mkfifo(give(workspace / "lib/cache") / "pipe")
    script = "cd /work/lib/cache; touch new lib/.git/x; mv lib old; stat -c %F pipe; ls . lib/.git"
    result = remapped_docker.shell(script, "--volume", f"{workspace}:/work")
    assert result.stdout == "character special file\n.:\nlib\nnew\npipe\nprivate\n\nlib/.git:\nHEAD\n"


@pytest.mark.parametrize("user", [(0, 0), OWNER, (1234, 1234)], ids=str)
def test_missing_mount_points_and_working_folders_are_the_owners(user, runtime, runc, bundle, workspace):
    bundle.user(*user).bind(workspace, "/work").bind(bundle.path / "hostname", "/work/etc/name").shell("touch new")
    bundle.process["cwd"] = "/work/build/debug"
    runtime.run(bundle).checked()
    assert {owner_of(workspace / name) for name in ("etc", "etc/name", "build", "build/debug/new")} == {OWNER}
    bundle.process["cwd"] = "/work/control"
    runc.run(bundle)
    assert owner_of(workspace / "control") == (0, 0)


@pytest.mark.parametrize("mode", [0o550, 0o1777], ids=["closed", "sticky"])
def test_a_mount_point_is_roots_where_the_owner_may_not_write_or_all_may(runtime, bundle, workspace, mode):
    workspace.chmod(mode)
    bundle.user(*OWNER).bind(workspace, "/work").bind(bundle.path / "hostname", "/work/name")
    assert runtime.run(bundle.shell("cat /work/name")).output == "box\n"
    assert owner_of(workspace / "name") == (0, 0)
