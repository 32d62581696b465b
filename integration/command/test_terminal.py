"""The command on a terminal, typed into an interactive shell."""

import os
import subprocess

import pytest

from testbed import probes
from testbed.process import wait_for, write
from testbed.programs import CORDON
from testbed.terminal import CTRL_C, Terminal

CTRL_Z = "\x1a"


@pytest.fixture
def shell(cordon):
    with Terminal("env", "PS1=outer> ", "TERM=xterm", f"PATH={CORDON.parent}:/usr/bin", "bash", "--norc") as terminal:
        terminal.expect("outer> ")
        yield terminal


def enter(terminal, line, expected):
    terminal.type(line + "\n")
    terminal.expect(expected)


def test_a_shell_has_job_control(shell):
    enter(shell, "cordon --env PS1=in''ner: bash --norc", "inner:")
    enter(shell, "sh -c 'echo $((6 * 7)); exec sleep 600'", "42\n")
    shell.type(CTRL_Z)
    shell.expect("Stopped")
    enter(shell, "disown; exit 5", "outer> ")
    enter(shell, "echo status=$?", "status=5")
    assert "no job control" not in shell.output


@pytest.mark.parametrize("redirection", ["", "</dev/null", "| (trap '' INT; cat)", "--new-session"])
def test_ctrl_c_arrives_once(shell, cordon, redirection):
    write(cordon.folder / "count", probes.COUNT_INTERRUPTS)
    enter(shell, f"cordon {redirection} sh count" if "--" in redirection else f"cordon sh count {redirection}", "ready")
    shell.type(CTRL_C)
    shell.expect("interrupts=1.")


@pytest.mark.parametrize("redirection", ["", "</dev/null", "| cat"])
def test_ctrl_z_and_fg(shell, cordon, redirection):
    write(cordon.folder / "wait", "echo ready; while ! test -e go; do :; done; touch went; echo over")
    enter(shell, f"cordon sh wait {redirection}", "ready")
    shell.type(CTRL_Z)
    shell.expect("Stopped")
    enter(shell, "sleep 0.3; touch go; sleep 0.5; echo $(ls).", "go wait.")
    enter(shell, "fg", "over\n")


def test_a_resize_arrives(shell):
    enter(shell, "cordon sh -c 'trap \"stty size; exit\" WINCH; stty size; while :; do sleep 0.1; done'", "24 80")
    shell.resize(30, 100)
    shell.expect("30 100")


@pytest.mark.parametrize("line", ["cordon less numbers", "cat numbers | cordon less"])
def test_less(shell, cordon, line):
    write(cordon.folder / "numbers", "".join(f"line {number}.\n" for number in range(200)))
    enter(shell, "before=$(stty -g); " + line, "line 20.")
    shell.type("G")
    shell.expect("line 199.")
    shell.type("q")
    shell.expect("outer> ")
    enter(shell, 'test "$before" = "$(stty -g)"; echo restored=$?', "restored=0")


def test_redirected_streams_stay_apart_and_a_pager_keeps_the_keyboard(shell, cordon):
    line = "cordon sh -c 'test -t 0 && ! test -t 1 && seq -f n%g. 200; echo e >&2; sleep 3' 2>err | tee out | less"
    enter(shell, line, "n20.")
    shell.type("f")
    shell.expect("n40.", timeout=2)
    shell.type("q")
    shell.expect("outer> ")
    assert (cordon.folder / "err").read_bytes() == b"e\n"
    assert (cordon.folder / "out").read_bytes().startswith(b"n1.\nn2.\n")


@pytest.mark.parametrize("reader", ["head -1", "bash -c 'read -t 50 word; echo $word'"])
def test_a_pipeline_can_read_the_keyboard(shell, reader):
    shell.type(f"cordon {reader} | tr a-z A-Z\n")
    shell.expect("A-Z")
    enter(shell, "typed", "TYPED")


def test_a_background_job_leaves_the_keyboard_alone(shell, cordon):
    enter(shell, "set -b; cordon sh -c 'head -1 >got' &", "Stopped")
    enter(shell, "echo $((6 * 7))", "42\n")
    enter(shell, "fg", "got'\n")
    shell.type("mine\n")
    assert wait_for((cordon.folder / "got").read_text, "the line") == "mine\n"


def test_the_callers_terminal_is_never_the_workloads(cordon):
    master, slave = os.openpty()
    for prefix, is_ours in (["env"], True), ([CORDON], False):
        seen = subprocess.run([*prefix, "stat", "-Lc%d:%i", "/dev/stdin"], stdin=slave, capture_output=True, text=True)
        assert (seen.stdout == f"{os.fstat(slave).st_dev}:{os.fstat(slave).st_ino}\n") == is_ours, seen
        assert seen.returncode == 0
    os.close(master)
    os.close(slave)


def test_new_session_gives_no_controlling_terminal(shell):
    enter(shell, "cordon sh -c ': </dev/tty'; echo status=$?", "status=0")
    enter(shell, "cordon --new-session sh -c ': </dev/tty'; echo status=$?", "status=2")
