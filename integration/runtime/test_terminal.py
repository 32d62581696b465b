"""Terminals: over a console socket, and in the foreground."""

import os
import select
import socket
import subprocess

import pytest

from testbed.process import TIMEOUT
from testbed.terminal import CTRL_C, Terminal


@pytest.fixture
def console(workdir):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(workdir / "console"))
        listener.listen()
        yield listener


def first_line_from(console):
    with console.accept()[0] as connection:
        _, (master,), _, _ = socket.recv_fds(connection, 4096, 1)
    text = b""
    while not text.endswith(b"\n") and select.select([master], [], [], TIMEOUT)[0]:
        text += os.read(master, 1)
    os.close(master)
    return text


@pytest.fixture(params=["run", "exec"])
def in_foreground(request, runtime, bundle):
    """Gives the command line that runs a script on a terminal."""
    def argv(script):
        if request.param == "exec":
            return runtime.argv("exec", "-t", request.getfixturevalue("running").id, "sh", "-c", script)
        bundle.shell(script).process["terminal"] = True
        return runtime.argv("run", "-b", bundle.save(), runtime.new_id())
    return argv


def test_create_sends_the_master_and_keeps_no_pipe(runtime, bundle, console):
    bundle.shell("echo $(tty) $(stty size); sleep 100").process.update(
        terminal=True, consoleSize={"height": 11, "width": 22})
    name = runtime.new_id()
    assert runtime.call("create", "-b", bundle.save(), "--console-socket", console.getsockname(), name).output == ""
    runtime.call("start", name)
    assert first_line_from(console) == b"/dev/pts/0 11 22\r\n"


def test_exec_sends_the_master(running, console):
    running.exec("tty; sleep 100", "-d", "-t", "--console-socket", console.getsockname()).checked()
    assert first_line_from(console) == b"/dev/pts/0\r\n"


def test_a_terminal_and_a_socket_need_each_other(runtime, bundle, console, leftovers):
    assert "without a terminal" in runtime.create(bundle, "--console-socket", console.getsockname(), check=False).stderr
    bundle.process["terminal"] = True
    assert "--console-socket" in runtime.create(bundle, check=False).stderr
    assert leftovers(bundle) == []


def test_the_size_follows_the_callers(in_foreground):
    script = "trap 'stty size; exit 3' WINCH; stty size; while :; do sleep 0.02; done"
    with Terminal(*in_foreground(script), rows=30, columns=90) as terminal:
        terminal.expect("30 90")
        terminal.resize(40, 100)
        terminal.expect("40 100")
        assert terminal.finish() == 3


def test_keys_reach_the_process(in_foreground):
    with Terminal(*in_foreground('echo ready; read line; echo "<$line>"; exec cat')) as terminal:
        terminal.expect("ready")
        terminal.type("typed\r")
        terminal.expect("<typed>")
        terminal.type(CTRL_C)
        assert terminal.finish() == 130


def test_no_output_is_lost(in_foreground):
    with Terminal(*in_foreground("seq 20000")) as terminal:
        assert terminal.finish() == 0
        assert terminal.output.split() == [str(number) for number in range(1, 20001)]


def test_the_end_of_piped_input_arrives(in_foreground):
    done = subprocess.run(in_foreground("wc -l"), input=b"a\nb\n", capture_output=True, timeout=TIMEOUT)
    assert (done.returncode, done.stdout.split()[-1]) == (0, b"2")


def test_the_callers_terminal_is_restored(in_foreground):
    with Terminal("sh", "-c", 'stty -g; "$@"; stty -g', "sh", *in_foreground("true")) as terminal:
        assert terminal.finish() == 0
        before, after = terminal.output.split()
        assert before == after
