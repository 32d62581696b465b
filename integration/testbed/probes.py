"""Shell scripts for the busybox root that several tests run, and what reads their output."""

from .process import Word
from .terminal import CTRL_C, Terminal

# Prints "ready", then waits for SIGTERM and exits with 7.
STOPPABLE = "trap 'exit 7' TERM; echo ready; while :; do sleep 0.1; done"

SIX_PROCESSES = "for i in 1 2 3 4 5; do sleep 600 & done; echo ready; wait"

# Needs 256 MiB and never more, so it is safe even where no limit holds.
MEMORY_HOG = "dd if=/dev/zero of=/dev/null bs=256M count=1"

# Spins, because a shell that sleeps would merge two close signals into one.
COUNT_INTERRUPTS = """n=0; trap 'n=$((n + 1))' INT; echo ready
while [ $n = 0 ]; do :; done; sleep 0.5; echo "interrupts=$n." """

CONFINEMENT = """echo links: $(ls /sys/class/net)
grep -E '^(CapEff|CapBnd|NoNewPrivs|Seccomp):' /proc/self/status | tr -d '\\t'
touch /probe 2>/dev/null && echo root: writable || echo root: read-only"""

# What CONFINEMENT prints under Cordon.
CONFINED = """links: lo
CapEff:0000000000000000
CapBnd:0000000000000000
NoNewPrivs:1
Seccomp:2
root: read-only
"""


def assert_ctrl_c_arrives_once(*argv: Word) -> None:
    """`argv` runs COUNT_INTERRUPTS on a terminal."""
    with Terminal(*argv) as terminal:
        terminal.expect("ready")
        terminal.type(CTRL_C)
        assert terminal.finish() == 0, terminal.output
        assert "interrupts=1." in terminal.output, terminal.output


def masks(status_lines: str) -> list[int]:
    """The values of lines of /proc/PID/status, such as CapEff or SigIgn."""
    return [int(line.split()[1], 16) for line in status_lines.splitlines()]
