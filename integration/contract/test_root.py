"""Root: read-only at every depth."""

import pytest

from contract.support import answers, everywhere, once, started
from testbed.mounts import tmpfs_at
from testbed.process import write

ENGINE_FILES = ["/etc/hosts", "/etc/hostname", "/etc/resolv.conf", "/run/.containerenv"]


def try_to_create(*folders):
    return f"for f in {' '.join(folders)}; do touch $f/new 2>/dev/null && echo $f written || echo $f refused; done"


@pytest.fixture
def submount(greedy):
    """A writable file system that is mounted inside the image."""
    with tmpfs_at(greedy.rootfs / "opt/deep"):
        yield "/opt/deep"


def test_the_root_is_read_only_at_every_depth(runtime, runc, greedy, submount):
    folders = ["/", "/bin", "/etc", "/var", "/dev", submount]
    assert answers(everywhere(runtime, greedy, try_to_create(*folders))) == dict.fromkeys(folders, "refused")
    assert answers(once(runc, greedy, try_to_create(*folders))) == dict.fromkeys(folders, "written")


def test_the_engines_files_are_read_only(runtime, runc, greedy):
    greedy.bind(write(greedy.path / "containerenv", ""), "/run/.containerenv")
    script = f"probe open-write {' '.join(ENGINE_FILES)}"
    assert answers(everywhere(runtime, greedy, script)) == dict.fromkeys(ENGINE_FILES, "EROFS")
    assert answers(once(runc, greedy, script)) == dict.fromkeys(ENGINE_FILES, "ok")


def test_the_root_cannot_be_remounted(runtime, runc, greedy):
    greedy.config["root"]["readonly"] = True
    script = f"mount -o remount,bind,rw / 2>/dev/null; {try_to_create('/etc')}"
    assert everywhere(runtime, greedy, script) == "/etc refused\n"
    assert once(runc, greedy, script) == "/etc written\n"


def test_only_scratch_space_and_the_callers_mounts_are_writable(runtime, runc, greedy, workdir):
    # In mountinfo the last mount on a path is the one in view.
    script = "awk '{ how[$5] = $6 } END { for (p in how) if (how[p] ~ /^rw/) print p }' /proc/self/mountinfo | sort"
    greedy.bind(workdir, "/work")
    expected = ["/dev/mqueue", "/dev/pts", "/dev/shm", "/proc", "/root", "/run", "/tmp", "/var/tmp", "/work"]
    assert everywhere(runtime, greedy, script).split() == expected
    assert "/" in once(runc, greedy, script).split()


def test_a_writable_mount_takes_writes(runtime, greedy, workdir):
    container = started(runtime, greedy.bind(workdir, "/work"), "echo a >/work/first; echo ready; exec sleep 600")
    container.exec("echo b >/work/exec").checked()
    assert {file.name: file.read_text() for file in workdir.iterdir()} == {"first": "a\n", "exec": "b\n"}
