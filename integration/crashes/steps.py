"""The system calls of a verb, as the saboteur lists and hits them. They are always taken from a trace."""

from crashes.stage import finish
from testbed import programs

RUNTIME = "0"

# The kernel never fails these.
INFALLIBLE = set("""brk exit exit_group futex getegid geteuid getgid getpid getppid gettid getuid rt_sigreturn
    sched_yield set_tid_address umask""".split())


def process_of(step):
    return step.split()[0]


def call_of(step):
    return step.split()[1]


def of_runtime(steps):
    return [step for step in steps if process_of(step) == RUNTIME]


def fallible(steps):
    return [step for step in steps if call_of(step) not in INFALLIBLE]


def sabotage(stage, verb, action, step):
    """Gives the status and the steps that were made."""
    log = stage.runtime.folder / "steps"
    stage.prepare(verb)
    return finish(stage.spawn(verb, [programs.SABOTEUR, log, action, step])), log.read_text().splitlines()


def trace(stage, verb):
    status, steps = sabotage(stage, verb, "kill", "")
    assert status == 0, stage.errors.read_text()
    stage.check(verb, status)
    return steps


def steps_of(stage, verb):
    """Those that two traces agree on, as a wait takes more calls or fewer."""
    first, second = trace(stage, verb), set(trace(stage, verb))
    if verb == "run":  # only for the calls that the guardian and the workload make once they are started
        second -= {*trace(stage, "create"), *of_runtime(first)}
    return sorted((step for step in first if step in second), key=process_of)
