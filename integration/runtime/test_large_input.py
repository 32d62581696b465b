"""Input past a limit is refused, and input just within one is handled, in bounded memory and CPU time.

The counts are such that work by the square of one would take many times the CPU time that is allowed.
"""

import json
import os
import struct

import pytest

from testbed import programs
from testbed.process import SLOWDOWN, run, write

MIB = 1 << 20
MOST_VALUES, MOST_MOUNTS = 250_000, 4096
MANY = MOST_VALUES - 2000


def capped(*argv, memory=256 * MIB, seconds=5, **how):
    descriptors = 4 * MOST_MOUNTS
    return run("prlimit", f"--as={memory}", f"--cpu={seconds * SLOWDOWN:.0f}", f"--nofile={descriptors}", *argv,
               check=False, **how)


def names(count, pattern="n{}"):
    return [pattern.format(index) for index in range(count)]


def make_huge(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    os.truncate(path, 1 << 36)  # with no blocks


@pytest.fixture
def launch(runtime, bundle, leftovers):
    def launch(**how):
        result = capped(*runtime.argv("run", "--bundle", bundle.save(), runtime.new_id()), **how)
        assert leftovers(bundle) == []
        return result
    return launch


@pytest.fixture(params=["config", "process", "resources", "host policy", "run policy", "contract", "state"])
def reader(request, runtime, bundle, workdir):
    """A file, its limit, and a command line that reads it."""
    file, kind = workdir / "config.json", request.param
    if kind in ("process", "resources", "state"):
        name = runtime.start(bundle.command("sleep", "600")).id
    if kind == "state":
        file = runtime.root / name / "state.json"
        whole = file.read_bytes()
        request.addfinalizer(lambda: file.write_bytes(whole))
    limit, make_argv = {
        "config": (16 * MIB, lambda: runtime.argv("run", "--bundle", workdir, "box")),
        "process": (16 * MIB, lambda: runtime.argv("exec", "--process", file, name)),
        "resources": (16 * MIB, lambda: runtime.argv("update", "--resources", file, name)),
        "host policy": (MIB, lambda: runtime.argv("--host-policy", file, "run", "--bundle", bundle.save(), "box")),
        "run policy": (4 * MIB, lambda: [programs.CORDON, "--policy", file, "true"]),
        "contract": (64 << 10, lambda: [programs.CORDON, "--workload-contract", file, "true"]),
        "state": (128 * MIB, lambda: runtime.argv("state", name)),
    }[kind]
    return file, limit, make_argv()


def test_a_file_that_is_huge_deep_or_dense_is_refused(reader, workdir):
    file, limit, argv = reader

    def refusal():
        result = capped(*argv, cwd=workdir)
        assert result.status in (1, 2, 125) and len(result.stderr) < 2000, result.stderr[:2000]
        return result.stderr

    make_huge(file)
    assert "larger than" in refusal()
    size = min(limit, 16 * MIB)
    for opening in "[", '{"a":':
        file.write_text(opening * (size // len(opening)))
        assert "64 deep" in refusal()
    file.write_text("[" + '0,' * (size // 2 - 2) + "0]")
    assert f"more than {MOST_VALUES} values" in refusal() or limit not in (MIB, 4 * MIB, 16 * MIB)


def test_an_endless_file_is_refused(runtime, running, workdir):
    for argv in (runtime.argv("exec", "--process", "/dev/zero", running.id),
                 [programs.CORDON, "--policy", "/dev/zero", "true"],
                 [programs.CORDON, "--workload-contract", "/dev/zero", "true"]):
        assert "larger than" in capped(*argv, cwd=workdir).stderr


def test_running_out_of_memory_is_an_error_and_no_crash(bundle, launch):
    bundle.config["annotations"]["large"] = "x" * 15 * MIB
    result = launch(memory=40 * MIB)
    assert (result.status, result.stderr) == (125, "cordon: out of memory; raise the limit that it runs under\n")


def tmpfs(place, *options):
    return {"destination": place, "type": "tmpfs", "options": options}


def binds(bundle, count):
    (bundle.path / "repository/.git").mkdir(parents=True)
    for name in names(count):
        (bundle.path / "repository" / name).mkdir()
        bundle.bind(bundle.path / "repository" / name, f"/tmp/{name}")


def seccomp_rules(bundle):
    rules = [{"names": [name], "action": "SCMP_ACT_ERRNO"} for name in names(4096)]
    bundle.linux["seccomp"] = {"defaultAction": "SCMP_ACT_ALLOW", "syscalls": rules}


def existing_paths(bundle, field):
    bundle.linux[field] = names(MOST_MOUNTS, "/etc/n{}")
    for path in bundle.linux[field]:
        (bundle.rootfs / path[1:]).touch()


FEWER = MOST_MOUNTS - 20
WITHIN = {
    "unknown keys": lambda bundle: bundle.config.update(dict.fromkeys(names(MANY // 2), 0)),
    "annotations": lambda bundle: bundle.config["annotations"].update(dict.fromkeys(names(MANY // 2), "x" * 100)),
    "one annotation": lambda bundle: bundle.config["annotations"].update(large='"' * 7 * MIB),
    "variables": lambda bundle: bundle.process["env"].extend(names(MANY // 4, "n{}=") * 4),
    "capabilities": lambda bundle: bundle.process["capabilities"].update(bounding=names(MANY)),
    "sysctls": lambda bundle: bundle.linux["sysctl"].update(dict.fromkeys(names(MANY // 2), "1")),
    "unified": lambda bundle: bundle.limit(unified=dict.fromkeys(names(MANY // 2), "1")),
    "mount options": lambda bundle: bundle.config["mounts"][-1]["options"].extend(names(MANY)),
    "tmpfs mounts": lambda bundle: bundle.config["mounts"].extend(map(tmpfs, names(FEWER, "/tmp/n{}"))),
    "stacked mounts": lambda bundle: bundle.config["mounts"].extend([tmpfs("/mnt")] * FEWER),
    "binds": lambda bundle: binds(bundle, FEWER),
    "masked paths": lambda bundle: existing_paths(bundle, "maskedPaths"),
    "read-only paths": lambda bundle: existing_paths(bundle, "readonlyPaths"),
    "seccomp rules": seccomp_rules,
}
SLOWER = {"unified", "stacked mounts", "masked paths", "read-only paths"}


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=[pytest.mark.long] * (kind in SLOWER)) for kind in WITHIN])
def test_a_config_just_within_the_limits_runs(bundle, launch, kind):
    WITHIN[kind](bundle)
    result = launch(memory=512 * MIB)
    assert (result.status, result.output) == (0, "")


@pytest.mark.parametrize("field", ["mounts", "linux.maskedPaths", "linux.readonlyPaths"])
def test_too_many_mounts_are_refused(bundle, launch, field):
    paths = names(MOST_MOUNTS + 1, "/n{}")
    if field == "mounts":
        bundle.config[field] = [tmpfs(path) for path in paths]
    else:
        bundle.linux[field.partition(".")[2]] = paths
    result = launch()
    assert result.status == 125 and f"{field}: " in result.stderr and str(MOST_MOUNTS) in result.stderr


def test_many_groups_ranges_and_binds_do_not_multiply(bundle):
    binds(bundle, 1000)
    ranges = [{"containerID": index, "hostID": 100_000 + index, "size": 1} for index in range(341)]
    bundle.linux["namespaces"].append({"type": "user"})
    bundle.process["user"]["additionalGids"] = [339] * 65536
    for count, status in (340, 0), (341, 125):
        bundle.linux["uidMappings"] = bundle.linux["gidMappings"] = ranges[:count]
        assert capped(programs.CORDON, "plan", "--bundle", bundle.save()).status == status


@pytest.mark.long
def test_many_binds_of_many_repositories_are_refused(bundle, launch, workdir):
    for name in names(1000):
        (workdir / name / ".git").mkdir(parents=True)
    for name in names(2000):
        bundle.bind(workdir, f"/tmp/{name}")
    result = launch(memory=512 * MIB, seconds=20)
    assert result.status == 125 and "too much repository metadata" in result.stderr


def test_a_host_policy_just_within_the_limit(runtime, bundle, launch, workdir):
    lists = dict.fromkeys(["git_exempt_folders", "allowed_sockets", "unwalked_read_only_trees"], names(30_000, "/n{}"))
    runtime.global_options = ["--host-policy", write(bundle.path / "policy.json", json.dumps(lists))]
    for name in names(500):
        (workdir / name / ".git").mkdir(parents=True)
    bundle.bind(workdir, "/work")
    assert launch().status == 0


def test_a_run_policy_just_within_the_limit(workdir):
    policy = {"presets": ["system"] * 20_000, "read_only_paths": ["/usr"] * 20_000, "unset_env": names(100_000),
              "env": dict.fromkeys(names(50_000, "v{}"), "")}
    file = write(workdir / "policy", json.dumps(policy))
    result = capped(programs.CORDON, "--policy", file, "/bin/true", cwd=workdir)
    assert (result.status, result.output) == (0, "")


def test_a_run_policy_with_too_many_mounts_is_refused(workdir):
    policy = write(workdir / "policy", json.dumps({"tmpfs_paths": names(2 * MOST_MOUNTS, "/n{}")}))
    result = capped(programs.CORDON, "--policy", policy, "/bin/true", cwd=workdir)
    assert result.status == 125 and str(MOST_MOUNTS) in result.stderr


@pytest.mark.parametrize("name", [".git", ".git/config", ".git/commondir", ".git/objects/info/alternates"])
def test_a_huge_file_of_gits_is_refused(bundle, launch, workdir, name):
    make_huge(workdir / name)
    bundle.bind(workdir, "/work")
    result = launch()
    assert result.status == 125 and "larger than 4 MiB" in result.stderr


def huge_index(git):
    (git / "index").write_bytes(b"DIRC" + struct.pack(">II", 2, 0xffffffff))
    os.truncate(git / "index", 1 << 36)


def settings_for_each_work_tree(git):
    for name in names(2000):
        (git / name).mkdir()
    write(git / "config", "[core]\n" + "".join(names(2000, "worktree=n{}\n")) + "hookspath=~nobody-at-all\n" * 150_000)


def many_includes(git):
    write(git / "config", "[include]\n" + "".join(names(40, "path=n{}\n")))
    for name in names(40):
        write(git / name, "[core]\n" + "worktree=a\n" * 200_000)


@pytest.mark.parametrize("plant", [huge_index, settings_for_each_work_tree, many_includes])
def test_a_repository_that_would_take_too_long_is_refused(bundle, launch, workdir, plant):
    (workdir / ".git").mkdir()
    plant(workdir / ".git")
    bundle.bind(workdir, "/work")
    result = launch()
    assert result.status == 125 and "too much repository metadata" in result.stderr


@pytest.mark.parametrize("size, home", [(8 * MIB, "/home/user\n"), (1 << 36, "/run/home\n")], ids=["within", "huge"])
def test_an_images_passwd_is_read_up_to_its_limit(bundle, launch, size, home):
    line = "user:x:1000:1000::/home/user:/bin/sh\n"
    os.truncate(write(bundle.rootfs / "etc/passwd", ":\n" * (4 * MIB - len(line)) + line), size)
    bundle.user(1000).shell("echo $HOME")
    assert launch().output == home
