"""`run` under Docker and Podman: streams, terminals and exit statuses."""

import pytest

from testbed import probes
from testbed.engine import IMAGE
from testbed.terminal import Terminal


def test_streams_and_status_are_the_workloads_own(engine):
    result = engine.shell("echo out; echo err >&2; exit 7", "--rm")
    assert (result.status, result.stdout, result.stderr) == (7, "out\n", "err\n")


def test_the_container_is_confined(engine):
    assert engine.control.shell(probes.CONFINEMENT).checked().stdout != probes.CONFINED
    assert engine.shell(probes.CONFINEMENT).stdout == probes.CONFINED


def test_user_environment_folder_and_hostname_are_honoured(engine):
    result = engine.shell("echo $(id -u):$(id -g) $HOME $GREETING $PWD $(hostname)",
                          "--user=user", "--env=GREETING=hello", "--workdir=/var", "--hostname=named")
    assert result.checked().stdout == "1000:1000 /home/user hello /var named\n"


def test_standard_input_arrives_whole_and_ends(engine):
    text = "".join(f"{number}\n" for number in range(20000))
    assert engine.shell("wc -c", "-i", stdin=text).checked().stdout == f"{len(text)}\n"


def test_a_terminal_takes_input_and_follows_the_window(engine):
    script = """size() { until [ "$(stty size)" = "$1" ]; do sleep 0.05; done 2>/dev/null; echo "size is $1"; }
                size '30 100'; size '40 120'; read line </dev/tty; echo "got $line"; exit 5"""
    with Terminal(*engine.argv(*engine.run_args("-it", IMAGE, "sh", "-c", script)), rows=30, columns=100) as terminal:
        terminal.expect("size is 30 100")
        terminal.resize(40, 120)
        terminal.expect("size is 40 120")
        terminal.type("hello\r")
        terminal.expect("got hello")
        assert terminal.finish() == 5


def test_ctrl_c_arrives_once(engine):
    probes.assert_ctrl_c_arrives_once(*engine.argv(*engine.run_args("-it", IMAGE, "sh", "-c", probes.COUNT_INTERRUPTS)))


def test_init_prints_no_warning(engine):
    result = engine.shell("echo hello; exit 3", "--init")
    assert (result.status, result.stdout, result.stderr) == (3, "hello\n", "")


@pytest.mark.parametrize("command, status", [("no-such-program", 127), ("/no/such/path", 127), ("/etc/passwd", 126)])
def test_a_command_that_cannot_run_gives_the_shells_status(engine, command, status):
    result = engine.run(IMAGE, command)
    assert result.status == status
    assert command in result.stderr


def test_a_deadline_in_the_environment_gives_123(engine):
    result = engine.shell("echo started; sleep 10", "--env=CORDON_DEADLINE=1s")
    assert (result.status, result.stdout) == (123, "started\n")
    assert "deadline" in result.stderr


# Docker has --annotation only from release 24.
@pytest.mark.parametrize("engine", ["podman4", "podman5"], indirect=True)
def test_a_deadline_in_an_annotation_gives_123(engine):
    assert engine.shell("sleep 10", "--annotation=dev.cordon.deadline=1s").status == 123


def test_work_that_ends_before_its_deadline_keeps_its_status(engine):
    result = engine.shell("exit 7", "--env=CORDON_DEADLINE=30s")
    assert (result.status, result.output) == (7, "")


def test_passing_the_memory_limit_gives_124(engine):
    # The shell outlives its child under runc, and hides the kill.
    script = f"{probes.MEMORY_HOG}; sleep 2"
    assert engine.control.shell(script, "--memory=32m", "--memory-swap=32m").status in (0, 137)
    result = engine.shell(script, "--memory=32m")
    assert result.status == 124
    assert "memory" in result.stderr


def test_docker_records_the_memory_kill(docker):
    name = docker.start(probes.MEMORY_HOG, "--memory=32m", "--memory-swap=32m")
    status = docker.wait(name)
    assert (docker.inspect(name)["State"]["OOMKilled"], status) == (True, 124)
