"""`exec` and health checks under Docker and Podman."""

import pytest

from testbed import probes
from testbed.process import wait_for


@pytest.fixture
def name(engine):
    return engine.start("exec sleep 600")


def test_streams_and_status_are_the_processs_own(engine, name):
    result = engine.exec(name, "cat; echo err >&2; exit 9", "-i", stdin="in\n")
    assert (result.status, result.stdout, result.stderr) == (9, "in\n", "err\n")
    assert engine.inspect(name)["State"]["Running"]


def test_user_environment_and_folder_are_honoured(engine, name):
    result = engine.exec(name, "echo $(id -u) $GREETING $PWD", "--user=1000", "--env=GREETING=hello", "--workdir=/var")
    assert result.checked().stdout == "1000 hello /var\n"


def test_a_terminal_gets_ctrl_c_once(engine, name):
    probes.assert_ctrl_c_arrives_once(*engine.argv("exec", "-it", name, "sh", "-c", probes.COUNT_INTERRUPTS))


def test_a_detached_process_shares_the_scratch_space(engine):
    name = engine.start("until [ -e /tmp/flag ]; do sleep 0.05; done; exit 4")
    engine.exec(name, "sleep 0.5; touch /tmp/flag", "--detach").checked()
    assert engine.wait(name) == 4


def test_it_reaches_the_workloads_loopback(engine):
    name = engine.start("echo served >/tmp/page; httpd -p 127.0.0.1:8080 -h /tmp; echo ready; exec sleep 600")
    engine.wait_for_output(name, "ready")
    request = r"printf 'GET /page HTTP/1.0\r\n\r\n' | nc 127.0.0.1 8080"
    assert engine.exec(name, request).checked().stdout.endswith("served\n")


@pytest.mark.parametrize("options", [[], ["--privileged"]], ids=["plain", "privileged"])
def test_it_is_confined(engine, name, options):
    control = engine.control.start("exec sleep 600")
    assert engine.exec(control, probes.CONFINEMENT).checked().stdout != probes.CONFINED
    assert engine.exec(name, probes.CONFINEMENT, *options).stdout == probes.CONFINED


def test_a_missing_command_fails_as_under_runc(engine, name):
    control = engine.control.start("exec sleep 600")
    expected, result = (engine.call("exec", each, "no-such-program", check=False) for each in (control, name))
    assert result.status == expected.status != 0
    assert "no-such-program" in result.output


def test_a_health_check_follows_the_workload(engine):
    def is_healthy():
        if not engine.is_docker:  # Podman's timers need systemd
            return engine.call("healthcheck", "run", name, check=False).status == 0
        return engine.inspect(name)["State"]["Health"]["Status"] == "healthy"

    name = engine.start("touch /tmp/fine; exec sleep 600", "--health-cmd=test -e /tmp/fine", "--health-retries=1",
                        f"--health-interval={'300ms' if engine.is_docker else 'disable'}")
    wait_for(is_healthy, "a healthy container")
    engine.exec(name, "rm /tmp/fine").checked()
    wait_for(lambda: not is_healthy(), "an unhealthy container")
