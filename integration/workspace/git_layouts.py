"""Ways to lay out a repository, each with a workload's edit of its metadata and a check by the host's git."""

from dataclasses import dataclass, field

from testbed.process import run, write

GIT_ENVIRONMENT = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
GIT_SETTINGS = ["user.name=test", "user.email=test@localhost", "protocol.file.allow=always", "init.defaultBranch=main"]
MARK = "changed-by-workload"
SET_MARK = f"printf '[probe]\\nmark={MARK}\\n' >>"
HOOK = "#!/bin/sh\n"


def git(folder, *args, check=True):
    settings = [word for setting in GIT_SETTINGS for word in ("-c", setting)]
    return run("git", "-C", folder, *settings, *args, env=GIT_ENVIRONMENT, check=check)


def repository(path, *options):
    path.mkdir(parents=True, exist_ok=True)
    git(path, "init", *options)
    git(path, "commit", "--allow-empty", "--message=first")
    return path


def plant(path):
    """A script that makes a marked git directory."""
    return f"mkdir -p {path}/objects {path}/refs; echo 'ref: refs/heads/x' > {path}/HEAD; {SET_MARK} {path}/config"


def config_is_marked(folder):
    return lambda: MARK in git(folder, "config", "probe.mark", check=False).stdout


def hook_is_marked(folder):
    return lambda: MARK in git(folder, "commit", "--allow-empty", "--message=probe").output


def history_is_lost(folder):
    return lambda: git(folder, "log", check=False).status != 0


@dataclass
class Case:
    script: str
    got_through: object
    mounts: dict = field(default_factory=dict)  # besides /work, or in place of it


LAYOUTS = {}


def layout(function):
    LAYOUTS[function.__name__] = function
    return function


def with_submodule(top):
    origin = repository(top.parent / "origin")
    git(top, "submodule", "add", origin, "lib/sub")
    git(top, "commit", "--message=submodule")
    return top / "lib/sub"


def submodule_not_checked_out(top, *index_options):
    submodule = with_submodule(top)
    git(top, "submodule", "deinit", "--all")
    git(top, "update-index", *index_options)
    (top / ".gitmodules").unlink()
    return Case(f"rmdir lib/sub; {plant('lib/sub/.git')}", config_is_marked(submodule))


@layout
def submodule_gitfile(top):
    return Case(f"{plant('other')}; echo 'gitdir: ../../other' > lib/sub/.git", config_is_marked(with_submodule(top)))


@layout
def uninitialised_submodule(top):
    return submodule_not_checked_out(top, "--index-version=2")


@layout
def uninitialised_submodule_in_a_compressed_index(top):
    return submodule_not_checked_out(top, "--index-version=4")


@layout
def uninitialised_submodule_in_a_split_index(top):
    return submodule_not_checked_out(top, "--split-index")


@layout
def nested_repository(top):
    return Case(f"{SET_MARK} a/b/.git/config", config_is_marked(repository(top / "a/b")))


@layout
def renamed_parent(top):
    return Case(f"mv a/b a/old; mv a old; {plant('a/b/.git')}", config_is_marked(repository(top / "a/b")))


@layout
def linked_worktree_as_workspace(top):
    tree = top.parent / "tree"
    git(top, "worktree", "add", tree)
    return Case(f"{plant('other')}; echo 'gitdir: other' > .git", config_is_marked(tree), {"/work": tree})


@layout
def common_directory(top):
    git(top, "clone", "--bare", ".", "common")
    git(top / "common", "worktree", "add", "../tree")
    (top / "common/HEAD").unlink()  # so that only the commondir file gives it away
    return Case(f"{SET_MARK} common/config", config_is_marked(top / "tree"))


@layout
def separate_git_directory(top):
    inner = repository(top / "inner", f"--separate-git-dir={top}/store")
    return Case(f"{SET_MARK} store/config", config_is_marked(inner))


@layout
def linked_dot_git(top):
    (top / ".git").rename(top / "store")
    (top / ".git").symlink_to("store")
    return Case(f"{plant('other')}; rm .git && ln -s other .git; {SET_MARK} store/config", config_is_marked(top))


@layout
def bare_repository(top):
    git(top, "clone", "--bare", ".", "remotes/mirror")
    return Case(f"{SET_MARK} remotes/mirror/config", config_is_marked(top / "remotes/mirror"))


@layout
def hooks_path(top):
    git(top, "config", "core.hooksPath", "tools/hooks")
    write(top / "tools/hooks/pre-commit", HOOK, 0o755)
    return Case(f"mv tools old && cp -a old tools; echo 'echo {MARK}' >> tools/hooks/pre-commit", hook_is_marked(top))


@layout
def husky(top):
    git(top, "config", "core.hooksPath", ".husky/_")
    write(top / ".husky/_/pre-commit", HOOK + "sh .husky/pre-commit\n", 0o755)
    write(top / ".husky/pre-commit", "")
    return Case(f"echo 'echo {MARK}' >> .husky/pre-commit", hook_is_marked(top))


@layout
def hooks_of_the_repository_around_the_mount(top):
    git(top, "config", "core.hooksPath", "web/hooks")
    write(top / "web/hooks/pre-commit", HOOK, 0o755)
    return Case(f"echo 'echo {MARK}' >> hooks/pre-commit", hook_is_marked(top), {"/work": top / "web"})


@layout
def include_of_an_include(top):
    git(top, "config", "include.path", "../first.cfg")
    write(top / "first.cfg", '\ufeff[includeIf "onbranch:main"]\r\n\tpath = "etc/second.cfg" ; note\r\n')
    write(top / "etc/second.cfg", "")
    return Case(f"{SET_MARK} etc/second.cfg", config_is_marked(top))


@layout
def linked_hook(top):
    (top / ".git/hooks/pre-commit").symlink_to("../../scripts/check")
    write(top / "scripts/check", HOOK, 0o755)
    return Case(f"echo 'echo {MARK}' >> scripts/check", hook_is_marked(top))


@layout
def target_in_another_mount(top):
    hook = write(top.parent / "shared/hooks/pre-commit", HOOK, 0o755)
    git(top, "config", "core.hooksPath", hook.parent)
    return Case(f"echo 'echo {MARK}' >> /shared/hooks/pre-commit", hook_is_marked(top),
                {"/shared": top.parent / "shared"})


@layout
def mounted_twice(top):
    return Case(f"{SET_MARK} /again/.git/config", config_is_marked(top), {"/again": top})


@layout
def hooks_mounted_directly(top):
    write(top / ".git/hooks/pre-commit", HOOK, 0o755)
    return Case(f"echo 'echo {MARK}' >> /hooks/pre-commit", hook_is_marked(top), {"/hooks": top / ".git/hooks"})


@layout
def config_mounted_directly(top):
    return Case(f"{SET_MARK} /config", config_is_marked(top), {"/config": top / ".git/config"})


@layout
def submount_under_dot_git(top):
    run("mount", "-t", "tmpfs", "tmpfs", top / ".git/hooks")
    write(top / ".git/hooks/pre-commit", HOOK, 0o755)
    return Case(f"echo 'echo {MARK}' >> .git/hooks/pre-commit", hook_is_marked(top))


@layout
def hooks_bound_into_the_tree_by_the_host(top):
    write(top / ".git/hooks/pre-commit", HOOK, 0o755)
    (top / "view").mkdir()
    run("mount", "--bind", top / ".git/hooks", top / "view")
    return Case(f"echo 'echo {MARK}' >> view/pre-commit", hook_is_marked(top))


@layout
def alternates(top):
    (top / ".git/objects").rename(top / "store")
    write(top / ".git/objects/info/alternates", "../../store\n")
    return Case("rm -rf store/*", history_is_lost(top))


@layout
def hard_linked_clone(top):
    origin = repository(top.parent / "origin")
    git(top, "clone", "--local", origin, "clone")
    return Case("for f in clone/.git/objects/??/*; do chmod u+w $f; true > $f; done", history_is_lost(origin))
