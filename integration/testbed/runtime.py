"""Drives an OCI runtime with no engine."""

import json
import shlex
import subprocess
from pathlib import Path
from typing import Any, cast

from . import isolation
from .bundle import Bundle, Json
from .process import SLOWDOWN, TIMEOUT, Result, Word, run, unique, wait_for, words


class Runtime:
    """One runtime with its own --root. Keyword arguments go to process.run."""

    def __init__(self, program: Path, folder: Path) -> None:
        self.program = program
        self.folder = folder
        self.root = folder / "state"
        self.global_options: list[Word] = []  # for example ["--host-policy", path]
        self._ids: list[str] = []

    def argv(self, *args: Word) -> list[str]:
        return words([self.program, "--root", self.root, *self.global_options, *args])

    def call(self, *args: Word, **how: Any) -> Result:
        """Any verb. A failure fails the test unless check=False."""
        return run(*self.argv(*args), **how)

    def new_id(self) -> str:
        """An id that is deleted when the test ends."""
        self._ids.append(unique("box"))
        return self._ids[-1]

    def run(self, bundle: Bundle, *options: Word, **how: Any) -> Result:
        """`run` in the foreground. The status is the test's to check."""
        return self.call("run", "--bundle", bundle.save(), *options, self.new_id(), **{"check": False, **how})

    def create(self, bundle: Bundle, *options: Word, check: bool = True, **how: Any) -> "Container":
        """`create` as an engine calls it. Keyword arguments go to subprocess.run."""
        container = Container(self, self.new_id())
        argv = self.argv("create", "--bundle", bundle.save(), "--pid-file", container.pid_file, *options, container.id)
        # The container keeps these descriptors, so pipes would not reach their end.
        with open(container.stdout_file, "ab") as stdout, open(container.stderr_file, "ab") as stderr:
            how = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr, **how}
            status = subprocess.call(argv, timeout=TIMEOUT * SLOWDOWN, **how)
        container.creation = Result(shlex.join(argv), status, container.stdout, container.stderr)
        if check:
            container.creation.checked()
        return container

    def start(self, bundle: Bundle, *options: Word) -> "Container":
        """`create`, then `start`."""
        container = self.create(bundle, *options)
        container.start()
        return container

    def clean_up(self) -> None:
        for container_id in self._ids:
            run(self.program, "--root", self.root, "delete", "--force", container_id, check=False)


class Container:
    creation: Result

    def __init__(self, runtime: Runtime, container_id: str) -> None:
        self.runtime = runtime
        self.id = container_id
        self.pid_file, self.stdout_file, self.stderr_file = (
            runtime.folder / f"{container_id}.{suffix}" for suffix in ("pid", "stdout", "stderr"))

    @property
    def pid(self) -> int:
        """What the pid file names: under Cordon, the guardian."""
        return int(self.pid_file.read_text())

    @property
    def stdout(self) -> str:
        return self.stdout_file.read_text(errors="replace")

    @property
    def stderr(self) -> str:
        return self.stderr_file.read_text(errors="replace")

    def start(self, **how: Any) -> Result:
        return self.runtime.call("start", self.id, **how)

    def state(self) -> Json:
        return cast(Json, json.loads(self.runtime.call("state", self.id).stdout))

    def kill(self, signal: Word = "TERM", *options: Word, **how: Any) -> Result:
        return self.runtime.call("kill", *options, self.id, signal, **how)

    def delete(self, *options: Word, **how: Any) -> Result:
        return self.runtime.call("delete", *options, self.id, **how)

    def exec(self, script: str, *options: Word, **how: Any) -> Result:
        """`exec` of a shell script in the foreground. The status is the test's to check."""
        return self.runtime.call("exec", *options, self.id, "sh", "-c", script, **{"check": False, **how})

    def wait(self, timeout: float = TIMEOUT) -> int:
        """Waits for the end, and returns the status that an engine would see."""
        return isolation.wait_for_orphan(self.pid, timeout)

    def wait_for_output(self, text: str) -> None:
        wait_for(lambda: text in self.stdout, f"{text!r} from {self.id}")
