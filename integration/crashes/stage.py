"""One id, used again and again: a verb is disturbed, and then what must hold is checked."""

import json
import os
import select
import shlex
import signal
import subprocess
from collections import Counter
from pathlib import Path

from contract.support import contained_processes
from crashes import clauses
from testbed import cgroups, leftovers, programs
from testbed.process import SLOWDOWN, run, wait_for, words

PATIENCE = 10
MOST_FAULTS = 50
KILLED = (-signal.SIGKILL, 128 + signal.SIGKILL)


def ends_within(process, seconds):
    """Popen's own wait polls, which would take most of a trial's time."""
    pidfd = os.pidfd_open(process.pid)
    try:
        return bool(select.select([pidfd], [], [], seconds)[0])
    finally:
        os.close(pidfd)


def finish(process):
    if not ends_within(process, PATIENCE * SLOWDOWN):
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        raise AssertionError(f"`{shlex.join(process.args)}` hangs")
    return process.wait()


def report_of(container_id):
    return json.loads(run(programs.CORDON, "report", "--json", container_id).stdout)


def living():
    return {int(line.split()[0]) for line in leftovers.processes()}


def pid_inside(pid):
    return int(Path(f"/proc/{pid}/status").read_text().partition("NSpid:")[2].splitlines()[0].split()[-1])


class Stage:
    def __init__(self, runtime, bundle):
        self.runtime, self.bundle, self.id = runtime, bundle, runtime.new_id()
        self.output, self.errors = runtime.folder / "output", runtime.folder / "errors"
        self.outcomes = Counter()
        self.pid_file = runtime.folder / "pid"
        pid_file = ["--pid-file", self.pid_file]
        self.verbs = {
            "create": ["create", "--bundle", bundle.save(), *pid_file, self.id],
            "run": ["run", "--detach", "--bundle", bundle.path, *pid_file, self.id],
            "start": ["start", self.id],
            "exec": ["exec", "--detach", *pid_file, self.id, "sh", "-c", clauses.SCRIPT],
            "delete": ["delete", "--force", self.id],
        }
        self.bystanders = set()
        self.call("run")
        self.undisturbed = self.observe()
        assert self.undisturbed, self.errors.read_text()
        self.delete()

    def spawn(self, verb, before=()):
        """In a process group of its own. The container keeps the output open, so that is a file."""
        with open(self.output, "ab") as output, open(self.errors, "ab") as errors:
            return subprocess.Popen([*words(before), *self.runtime.argv(*self.verbs[verb])], stdin=subprocess.DEVNULL,
                                    stdout=output, stderr=errors, start_new_session=True)

    def call(self, verb):
        assert finish(self.spawn(verb)) == 0, f"{verb} failed"

    def left(self):
        return leftovers.find(self.runtime, self.bundle)

    def delete(self):
        self.call("delete")
        assert (left := self.left()) == {}, f"delete exited with 0, and left {left}"

    def has_probed(self):
        return self.output.read_text().endswith(clauses.LAST_WORD)

    def is_gone(self):
        """A process that forks and ends can hide from one look."""
        return all(living() <= self.bystanders for _ in range(2))

    def observe(self):
        """Waits until the workload has tried the clauses or is gone. Gives what the host sees of it, if it lives."""
        wait_for(lambda: self.has_probed() or self.is_gone(), "the workload to run or end", PATIENCE, 0.001)
        if not self.has_probed():
            return None
        try:
            inside = {pid_inside(pid): pid for pid in contained_processes()}
            return clauses.seen_from_host(inside[max(inside)], guardian=inside[1])
        except (OSError, LookupError, ValueError):
            wait_for(self.is_gone, "the workload to end", PATIENCE, 0.001)
            return None

    def prepare(self, verb):
        """Brings the container to where the verb applies."""
        self.bystanders = set()
        for file in (self.output, self.errors):
            file.write_text("")
        if verb == "start":
            self.call("create")
        elif verb in ("exec", "delete"):
            self.call("run")
            wait_for(self.has_probed, "the workload", PATIENCE, 0.001)
        if verb == "delete":  # so that the cgroup is busy, as when its processes are slow to end
            (cgroups.of_process(int(self.pid_file.read_text()), "memory") / "child").mkdir()
        if verb == "exec":
            self.bystanders = living()
            self.output.write_text("")

    def check(self, verb, status, goes_on=True, creates_again=True):
        """Unless `goes_on`, `delete` comes at once, while the children of a killed runtime may still be busy."""
        if verb == "delete" and status == 0:
            assert (left := self.left()) == {}, f"delete exited with 0, and left {left}"
        if verb == "create" and 0 < status < 128:
            assert (left := self.left()) == {}, f"create failed, and left {left}"
        if goes_on and verb != "delete":
            self.go_on(verb)
        self.delete()
        said = self.output.read_text()
        assert clauses.CONFINED.startswith(said), f"the workload said:\n{said}"
        if creates_again and verb in ("create", "run"):  # the next trial of any other verb begins so
            self.call("create")
            self.delete()
        self.outcomes["ran confined" if said else "never ran"] += 1

    def go_on(self, verb):
        """Gives the workload every chance to run."""
        if verb != "exec":
            finish(self.spawn("start"))
        if seen := self.observe():
            changed = {name: value for name, value in seen.items() if value != self.undisturbed[name]}
            if "mounts" in changed:
                changed["mounts"] = set(seen["mounts"]) ^ set(self.undisturbed["mounts"])
            assert not changed, f"the workload ran with {changed}"

    def try_each(self, cases, trial):
        """Goes on after a fault, so that one run shows them all. Each trial uses the id that the last one freed."""
        faults = []
        for case in cases:
            try:
                trial(case)
            except AssertionError as fault:
                faults.append(f"{case}: {fault}\n{self.errors.read_text()}")
                self.delete()
                if len(faults) == MOST_FAULTS:
                    break
        print(dict(self.outcomes))
        assert not faults, "\n".join(faults)
        self.prepare("delete")
        self.delete()
