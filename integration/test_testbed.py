"""The harness itself, checked with runc, so that a failure elsewhere can be laid at the runtime's door."""

from pathlib import Path

from testbed import cgroups, isolation
from testbed.process import run, unique, write
from testbed.terminal import Terminal


def test_the_run_has_a_host_of_its_own():
    for folder in ("/etc", "/etc/cordon", "/var/cache/cordon", "/var/lib/cordon", "/run"):
        marker = write(Path(folder) / unique("marker"), "")
        assert run(*isolation.outside(), "test", "-e", marker, check=False).status == 1
        marker.unlink()


def test_a_bundle_runs_under_the_engine_profile(runc, bundle):
    result = runc.run(bundle.seccomp().shell("grep Seccomp: /proc/self/status; exit 7"))
    assert (result.status, result.stdout.split()) == (7, ["Seccomp:", "2"])


def test_a_created_container_reports_its_cgroup_output_and_status(runc, bundle):
    container = runc.start(bundle.limit(pids={"limit": 20}).shell("echo up; sleep 60"))
    container.wait_for_output("up")
    assert (cgroups.of_process(container.pid, "pids") / "pids.max").read_text() == "20\n"
    assert container.exec("hostname").stdout == "box\n"
    container.kill("KILL")
    assert container.wait() == 137
    assert cgroups.existing(bundle.linux["cgroupsPath"])
    container.delete()
    assert not cgroups.existing(bundle.linux["cgroupsPath"])


def test_a_terminal_has_a_size_and_takes_input():
    with Terminal("sh", "-c", "stty size </dev/tty; read line; exit $line", rows=30, columns=100) as terminal:
        terminal.expect("30 100")
        terminal.type("5\n")
        assert terminal.finish() == 5


def test_an_engine_gives_the_control_a_network_and_a_host_folder(engine, workdir):
    engine.control.shell("ls /sys/class/net >/work/links", "-v", f"{workdir}:/work").checked()
    assert "eth0" in (workdir / "links").read_text().split()
