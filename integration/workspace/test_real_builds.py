"""Real tools under Docker, in a workspace that an ordinary user owns."""

import io
import shutil
import tarfile

import pytest

from testbed import programs
from testbed.process import run, write

OWNER = 1000


@pytest.fixture(params=[0, OWNER], ids=["root", "user"])
def user(request):
    return request.param


@pytest.fixture
def box(user, docker, toolchain_image, workdir):
    """Call it with a script and the workspace's files. The script stops at its first failure."""
    def run_script(script, files=None, options=(), check=True):
        for name, text in (files or {}).items():
            write(workdir / name, text)
        run("chown", "-hR", f"{OWNER}:{OWNER}", workdir)
        result = docker.shell(f"set -e\n{script}", f"--volume={workdir}:/work", "--workdir=/work", *options,
                              *([f"--user={user}"] if user else []), image=toolchain_image, timeout=900, check=check)
        assert {path.lstat().st_uid for path in workdir.rglob("*")} <= {OWNER}
        return result

    return run_script


def test_cmake_and_ctest(box):
    files = {"CMakeLists.txt": """cmake_minimum_required(VERSION 3.20)
                 project(sum C)
                 add_executable(sum sum.c)
                 enable_testing()
                 add_test(NAME sum COMMAND sum)""",
             "sum.c": "int main(int count, char** words) { return count - 1; }"}
    result = box("cmake -S . -B build; cmake --build build -j; ctest --test-dir build", files)
    assert "100% tests passed" in result.stdout


def test_a_python_venv_with_multiprocessing(box):
    program = """import multiprocessing, socket
if __name__ == "__main__":
    for method in ("fork", "forkserver", "spawn"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(sum(pool.map(abs, range(-4, 0))))
    print(socket.gethostbyname(socket.gethostname()))
"""
    result = box("python3 -m venv venv; venv/bin/pip --version >&2; venv/bin/python work.py", {"work.py": program})
    assert result.stdout.split() == ["10", "10", "10", "127.0.0.1"]


def test_npm_test(box):
    files = {"package.json": '{"name": "sample", "version": "1.0.0", "scripts": {"test": "node --test"}}',
             "server.test.js": """const http = require('http');
                 require('node:test')('serves', () => new Promise((done) => {
                   const server = http.createServer((_, reply) => reply.end()).listen(80, () =>
                     http.get('http://localhost/', (reply) => { reply.resume(); server.close(done); }));
                 }));"""}
    result = box("export npm_config_update_notifier=false; npm test; npm pack", files)
    assert "pass 1" in result.stdout and "sample-1.0.0.tgz" in result.stdout


def test_javac_and_a_jvm_that_sees_its_limits(box):
    program = """public class Limits {
        public static void main(String[] words) throws Exception {
            java.io.File.createTempFile("scratch", null);
            System.out.println(Runtime.getRuntime().availableProcessors() + " " + Runtime.getRuntime().maxMemory()
                               + " " + java.net.InetAddress.getLocalHost().isLoopbackAddress());
        }
    }"""
    result = box("javac Limits.java; java Limits", {"Limits.java": program}, ["--memory=1g", "--cpus=1"])
    cpus, heap, is_loopback = result.stdout.split()
    assert (cpus, is_loopback) == ("1", "true")
    assert 200 << 20 < int(heap) <= 256 << 20  # a quarter of the limit


def test_tar_unpacks_another_owners_archive(box, workdir):
    with tarfile.open(workdir / "source.tar", "w") as archive:
        entry = tarfile.TarInfo("source/file")
        entry.uid, entry.gid, entry.size = 501, 20, 5
        archive.addfile(entry, io.BytesIO(b"text\n"))
    assert box("tar xf source.tar; tar xf source.tar -C /tmp; cat source/file /tmp/source/file").stdout == "text\n" * 2
    assert box("tar xf source.tar --same-owner", check=False).status != 0


@pytest.fixture
def repository(workdir):
    write(workdir / "file", "first\n")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@localhost"]
    for command in (["init"], ["add", "."], ["commit", "-m", "subject"], ["tag", "-a", "-m", "one", "v1"]):
        run("git", "-C", workdir, *identity, *command)
    write(workdir / "file", "second\n")


def test_gits_read_commands(box, repository):
    script = """git status --short; git diff --name-only; git log --format=%s; git describe --dirty; git grep -c second
        git blame file >&2; git archive HEAD | tar t; git config --global user.name Test"""
    assert box(script).stdout.split() == ["M", "file", "file", "subject", "v1-dirty", "file:1", "file"]


def test_git_commit_fails_and_the_documented_ways_round_work(box, repository):
    commit = "git -c user.name=Test -c user.email=test@localhost commit --quiet -am change"
    assert "Read-only file system" in box(commit, check=False).stderr
    in_a_clone = f"git clone --quiet --shared . /tmp/copy; cd /tmp/copy; echo >>file; {commit}; git log -1 --format=%s"
    assert box(in_a_clone).stdout == "change\n"
    own_index = "cp .git/index /tmp/index; GIT_INDEX_FILE=/tmp/index git restore file; cat file"
    assert box(own_index).stdout == "first\n"


def test_gdb_and_strace(box):
    script = """gcc -g main.c -o main
        gdb -batch -ex 'break main' -ex run -ex 'print count' --args ./main a b 2>&1
        strace -f -e trace=exit_group ./main 2>&1"""
    printed = box(script, {"main.c": "int main(int count, char** words) { return count - 1; }"}).stdout
    assert "$1 = 3" in printed and "exit_group(0)" in printed
    # Docker's own profile keeps gdb from fixing the addresses. Cordon's does not.
    assert "warning" not in box(script, options=["--security-opt=seccomp=unconfined"]).stdout


def test_address_sanitizer(box):
    program = """#include <stdlib.h>
        int main(int count, char** words) { char* byte = malloc(1); byte[count - 1] = 0; free(byte); }"""
    result = box("gcc -fsanitize=address main.c -o main; ./main; ! ./main overflow", {"main.c": program})
    assert "heap-buffer-overflow" in result.stderr and "LeakSanitizer" not in result.stderr


def test_cordons_own_unit_tests(box, workdir, user):
    listed = run("git", "-c", "safe.directory=*", "-C", programs.CHECKOUT, "ls-files").stdout.splitlines()
    for name in listed:
        (workdir / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(programs.CHECKOUT / name, workdir / name)
    script = """id -u; cmake -S . -B build -G Ninja -DCORDON_DEVELOP=ON -DCMAKE_BUILD_TYPE=None
        cmake --build build --target base_test -j2; ctest --test-dir build -R '^base$' --no-tests=error"""
    printed = box(script).stdout
    assert printed.startswith(f"{user}\n") and "100% tests passed" in printed


def test_postgresql_as_its_own_user(docker, toolchain_image):
    script = """set -e; PATH=$PATH:$(echo /usr/lib/postgresql/*/bin)
        initdb --no-sync -D ~/data >&2; pg_ctl -D ~/data -o '-k /tmp' -w start >&2
        psql -h /tmp -Atc 'select 6 * 7'; psql -h localhost -Atc 'select 1'"""
    result = docker.shell(script, "--user=postgres", image=toolchain_image, timeout=300)
    assert result.checked().stdout == "42\n1\n"


def test_an_entrypoint_cannot_switch_user(docker, toolchain_image):
    script = "setpriv --reuid=postgres --regid=postgres --clear-groups id -un"
    assert "Operation not permitted" in docker.shell(script, image=toolchain_image).stderr
    assert docker.control.shell(script, image=toolchain_image).stdout == "postgres\n"
