"""The deadline needs nobody outside the container. Every process that is signalled here is the test run's own."""

import os
import signal
import socket
import struct
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from contract.support import IDLE, seconds, status_of
from crashes.stage import report_of
from testbed import daemons, isolation, leftovers, programs
from testbed.engine import IMAGE
from testbed.fixtures import new_folder
from testbed.process import run, wait_for

DEADLINE = f"--env=CORDON_DEADLINE={seconds(1.5)}"


def kill_shim_of(guardian, name):
    shim = int(status_of(guardian, "PPid"))
    assert Path(f"/proc/{shim}/comm").read_text().startswith(name)
    os.kill(shim, signal.SIGKILL)


@contextmanager
def in_foreground(argv):
    """Yields the client and the guardian, once the workload is ready."""
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as client:
        try:
            assert client.stdout.readline() == b"ready\n"
            (guardian,) = leftovers.guardians()
            yield client, guardian
        finally:
            client.kill()


@contextmanager
def stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def containerd_pid():
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(daemons.CONTAINERD_SOCKET)
        return struct.unpack("3i", client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]


def test_after_podman_and_conmon_are_killed(podman4):
    name = podman4.new_name()
    argv = podman4.argv(*podman4.run_args(DEADLINE, IMAGE, "sh", "-c", IDLE, name=name))
    with in_foreground(argv) as (client, guardian):
        client.kill()
        client.wait()
        kill_shim_of(guardian, "conmon")
        assert isolation.wait_for_orphan(guardian, timeout=10) == 123
    assert leftovers.processes() == []
    # With conmon gone, Podman removes the container and never calls `delete`.
    container_id = podman4.inspect(name)["Id"]
    podman4.call("rm", "--force", name)
    run(programs.CORDON, "clean")
    assert report_of(container_id)["clean_up"] == "complete"


def test_after_containerds_shim_is_killed(ctr):
    argv = ctr.argv(*ctr.run_args(ctr.new_id(), ["sh", "-c", IDLE], DEADLINE))
    # A containerd that saw its shim die would end the container itself.
    with in_foreground(argv) as (_, guardian), stopped(containerd_pid()):
        kill_shim_of(guardian, "containerd-shim")
        assert isolation.wait_for_orphan(guardian, timeout=10) == 123
        assert leftovers.processes() == []


@pytest.mark.long
@pytest.mark.usefixtures("_containerd")
def test_after_dockerd_is_killed(busybox_archive):
    folder = new_folder("docker")
    with daemons.spare_docker(folder) as docker:
        daemons.import_image(docker, busybox_archive)
        name = docker.new_name()
        argv = docker.argv(*docker.run_args(DEADLINE, IMAGE, "sh", "-c", IDLE, name=name))
        with in_foreground(argv) as (_, guardian):
            os.kill(int((folder / "pid").read_text()), signal.SIGKILL)
            assert leftovers.guardians() == [guardian]
            wait_for(lambda: not leftovers.processes(), "the deadline", timeout=10)
    with daemons.spare_docker(folder) as docker:
        assert report_of(docker.inspect(name)["Id"])["status"] == 123  # Docker itself has lost the status
        docker.call("rm", name)


@pytest.mark.parametrize("disturbance, status", [(signal.SIGKILL, 125), (signal.SIGSTOP, 123)], ids=["KILL", "STOP"])
def test_a_killed_cordon_ends_its_run_at_once_and_a_stopped_one_on_time(workdir, monkeypatch, disturbance, status):
    monkeypatch.chdir(workdir)
    with in_foreground([programs.CORDON, f"+{seconds(1)}", "sh", "-c", IDLE]) as (cordon, guardian):
        cordon.send_signal(disturbance)
        wait_for(lambda: [line.split()[0] for line in leftovers.processes()] in ([], [str(cordon.pid)]), "the end", 10)
    assert isolation.wait_for_orphan(guardian, timeout=10) == status
    assert leftovers.processes() == []
    run(programs.CORDON, "clean")
