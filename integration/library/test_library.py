"""The C++ library with the real `cordon`: in the build folder, and as installed."""

import fcntl
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from testbed import probes, programs
from testbed.fixtures import new_folder
from testbed.process import run, wait_for, write

BUILD = programs.RUNTIME.parent
HOST = programs.LIBRARY_HOST
EXAMPLE = Path(__file__).with_name("example")
MANUAL = (programs.CHECKOUT / "docs/library.md").read_text()
CASES = re.findall(r"^TEST_F\(Library, (\w+)\)", Path(__file__).with_name("library_test.cpp").read_text(), re.M)
STATE = Path("/run/cordon")

HOLD_A_LOCK = "exec 9>lock; flock 9; trap '' TERM; : >ready; sleep 300"


@pytest.fixture
def on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{BUILD}:{os.environ['PATH']}")


@pytest.fixture(scope="module")
def installed():
    """Moved after the install, as a tarball is."""
    folder = new_folder("library")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    (BUILD / "install_manifest.txt").unlink(missing_ok=True)  # it would be root's
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def library(installed):
    return next(installed.glob("lib*/**/libcordon.so"))


def snippet(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.S)[1]


def is_locked(path):
    with open(path) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def containers():
    return set(STATE.rglob("state*"))


@pytest.mark.parametrize("case", CASES)
def test_calls(on_path, case):
    before = containers()
    assert "PASSED  ] 1 test" in run(programs.LIBRARY_TEST, f"--gtest_filter=Library.{case}").stdout
    assert containers() == before


@pytest.mark.parametrize("mode, order",
                         [("block", None), ("hold", None), ("hold", b"e"), ("hold", b"x"), ("hold", b"f")],
                         ids=["killed-in-run", "killed", "exits", "executes", "leaves-a-fork"])
def test_the_run_ends_with_its_host(on_path, workdir, mode, order):
    before = containers()
    with subprocess.Popen([HOST, mode, HOLD_A_LOCK], cwd=workdir, stdin=subprocess.PIPE, bufsize=0) as host:
        try:
            wait_for((workdir / "ready").exists, "the workload")
            assert is_locked(workdir / "lock") and containers() != before
            host.stdin.write(order) if order else host.kill()
            wait_for(lambda: not is_locked(workdir / "lock"), "the workload's end")
            wait_for(lambda: containers() == before, "the clean-up")
        finally:
            host.kill()


def test_cordon_follows_its_parent_from_inside_a_user_namespace(installed, workdir):
    os.chown(workdir, 4321, 4321)
    line = '"$0" --parent $$ --signal-grace 0 --enforcement watchdog +1min --shell "$1" & wait'
    with subprocess.Popen(["sh", "-c", line, installed / "bin/cordon", HOLD_A_LOCK], cwd=workdir,
                          stdin=subprocess.DEVNULL, user=4321, group=4321, extra_groups=[]) as parent:
        try:
            wait_for((workdir / "ready").exists, "the workload", timeout=20)
            assert is_locked(workdir / "lock")
        finally:
            parent.kill()
    wait_for(lambda: not is_locked(workdir / "lock"), "the workload's end", timeout=20)


def test_cordon_starts_nothing_for_a_parent_that_is_gone(workdir):
    assert run(programs.CORDON, "--parent", os.getppid() or 2, "touch", "x", cwd=workdir, check=False).status == 125
    assert not (workdir / "x").exists()
    run(programs.CORDON, "--parent", os.getpid(), "touch", "x", cwd=workdir)
    assert (workdir / "x").exists()


def test_relaunch_moves_the_program_into_the_box_once(on_path, workdir):
    line = "cat; ls /sys/class/net; grep CapEff /proc/self/status; exit 7"
    result = run(HOST, "relaunch", "", "a b", line, cwd=workdir, stdin="in\n", check=False)
    assert result.stdout == f"start\nstart\n<relaunch><><a b><{line}>in\nlo\nCapEff:\t{0:016}\n"
    assert result.status == 7
    assert f"{0:016}" not in run("sh", "-c", line, check=False).stdout


def test_relaunch_does_not_go_on_unconfined(on_path, workdir):
    stray = run(HOST, "relaunch", "echo ran", cwd=workdir, env={"CORDON_RELAUNCH_DEPTH": "1"}, check=False)
    assert (stray.status, stray.stdout) == (3, "start\n") and "not confined" in stray.stderr
    absent = run(HOST, "relaunch", "echo ran", cwd=workdir, env={"PATH": "/nowhere"}, check=False)
    assert (absent.status, absent.stdout) == (3, "start\n") and "find cordon" in absent.stderr


@pytest.mark.parametrize("question", ["available", "confirm"])
def test_a_question_passes_until_the_host_policy_is_broken(on_path, workdir, host_policy, question):
    answer = run(HOST, question, cwd=workdir)
    assert json.loads(answer.stdout)["schema_version"] == 1 and answer.stderr == ""
    host_policy("{")
    answer = run(HOST, question, cwd=workdir, check=False)
    assert answer.status == 1 and "host-policy.json" in answer.stderr


def build_with_cmake(installed, library, folder):
    run("cmake", "-S", EXAMPLE, "-B", folder, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={installed}", timeout=300)
    run("cmake", "--build", folder, timeout=300)


def build_with_pkg_config(installed, library, folder):
    flags = run("pkg-config", "--cflags", "--libs", "cordon", env={"PKG_CONFIG_PATH": f"{library.parent}/pkgconfig"})
    run("g++", "-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fvisibility=hidden",
        EXAMPLE / "example.cpp", "-o", folder / "example", *flags.stdout.split(), f"-Wl,-rpath,{library.parent}",
        timeout=300)


@pytest.mark.parametrize("build", [build_with_cmake, build_with_pkg_config])
def test_the_example_builds_against_the_package_and_uses_its_cordon(installed, library, workdir, build):
    folder = new_folder("example")
    build(installed, library, folder)
    write(folder / "decoy/cordon", "#!/bin/sh\necho decoy\n", 0o755)
    result = run(folder / "example", "sh", "-c", probes.CONFINEMENT, cwd=workdir,
                 env={"PATH": f"{folder}/decoy:/usr/bin:/bin"})
    assert result.stdout == probes.CONFINED + "exited, status 0\n"


def test_the_library_exports_only_its_own_namespace(library):
    names = run("nm", "--dynamic", "--defined-only", "--demangle", "--format=just-symbols", library).stdout.splitlines()
    assert "cordon::v1::Policy::system()" in names
    assert [name for name in names if not re.match(r"((typeinfo|typeinfo name|vtable) for )?cordon::v1::", name)] == []
    assert [name for name in names if re.search(r"cordon::(?!v1)|fmt::|tl::", name)] == []


def test_the_library_needs_only_the_c_and_cpp_libraries_and_constructs_nothing(library):
    dynamic = run("readelf", "--dynamic", library).stdout
    assert set(re.findall(r"NEEDED.*\[(lib[^.]+)", dynamic)) <= {"libc", "libm", "libstdc++", "libgcc_s"}
    assert re.search(r"INIT_ARRAYSZ\) +8 ", dynamic)  # the compiler's own frame_dummy


def test_the_headers_include_only_the_standard_library_and_each_other(installed):
    included = {name for header in installed.glob("include/cordon/*")
                for name in re.findall(r"^#include (.*)", header.read_text(), re.M)}
    assert {name for name in included if not re.fullmatch(r"<[a-z_]+>", name)} == {'"policy.h"', '"results.h"'}


def test_the_manual_shows_the_example():
    assert snippet("cpp") == (EXAMPLE / "example.cpp").read_text()


def test_the_manuals_python_runs(on_path, workdir):
    assert run(sys.executable, "-c", snippet("python"), cwd=workdir).stdout == "deadline 123 b'started\\n'\n"
