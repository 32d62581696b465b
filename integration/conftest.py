"""Starts the run inside namespaces of its own, and decides what runs. The fixtures are in testbed/."""

import os
import signal
import tempfile

import pytest

from testbed import cgroups, isolation, programs
from testbed.process import Unavailable, write

pytest_plugins = ["testbed.fixtures", "testbed.guest_fixtures"]

LONG_FIXTURES = {"systemd_guest", "_cluster", "toolchain_image"}
ENGINE_FIXTURES = {"engine", "_containerd", "_podman4", "_podman5", "small_guest", "packages", "installed",
                   *LONG_FIXTURES}

# Each would point a client or the runtime at the user's own session or engine.
FOREIGN_VARIABLES = ("DOCKER_", "CONTAINER_", "CONTAINERS_", "CONTAINERD_", "COMPOSE_", "XDG_RUNTIME_DIR", "DBUS_",
                     "NOTIFY_SOCKET")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests marked long")
    parser.addoption("--no-engine", action="store_true", help="leave out tests that need an engine, guest or install")


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    if session.config.option.collectonly:
        return
    if os.geteuid() != 0:
        raise pytest.UsageError("the integration tests make containers: run them as root, or through scripts/test")
    if not programs.RUNTIME.exists():
        raise pytest.UsageError(f"{programs.RUNTIME} does not exist: build it, or set CORDON_RUNTIME")
    folder = isolation.enter()
    for name in [name for name in os.environ if name.startswith(FOREIGN_VARIABLES)]:
        del os.environ[name]
    os.umask(0o022)
    # A shell's "&" and nohup leave these ignored, which `cordon` passes on. A handler is not inherited.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    client_config = write(folder / "docker-client/config.json", "{}")
    os.environ.update(TMPDIR=str(folder), DOCKER_CONFIG=str(client_config.parent),
                      PATH=f"{os.environ['PATH']}:/usr/sbin")
    tempfile.tempdir = str(folder)


def pytest_itemcollected(item):
    if LONG_FIXTURES.intersection(item.fixturenames):
        item.add_marker("long")


def is_wanted(item):
    if item.get_closest_marker("long") and not item.config.getoption("--all"):
        return False
    if item.config.getoption("--no-engine") and ENGINE_FIXTURES.intersection(item.fixturenames):
        return False
    return not item.get_closest_marker("cgroup_v1" if cgroups.is_v2() else "cgroup_v2")


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if call.excinfo and call.excinfo.errisinstance(Unavailable):
        report.outcome = "skipped"
        report.longrepr = (str(item.path), item.location[1], str(call.excinfo.value))
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"CI skips nothing: {report.longrepr[2]}"
