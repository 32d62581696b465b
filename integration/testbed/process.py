"""Running programs, always with a timeout, and waiting for conditions."""

import os
import secrets
import shlex
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
Word = str | int | Path

# Emulated guests set this, so that the same tests can run in them.
SLOWDOWN = float(os.environ.get("CORDON_TEST_SLOWDOWN", "1"))
TIMEOUT = 60.0


class Unavailable(Exception):
    """This host lacks something that the test needs. The test is skipped with this reason."""


@dataclass(frozen=True)
class Result:
    command: str
    status: int
    stdout: str
    stderr: str

    @property
    def output(self) -> str:
        return self.stdout + self.stderr

    def checked(self) -> "Result":
        if self.status != 0:
            raise AssertionError(f"`{self.command}` exited with {self.status}\n{self.output}")
        return self


def words(argv: Sequence[Word]) -> list[str]:
    return [str(word) for word in argv]


def run(*argv: Word, check: bool = True, stdin: str = "", timeout: float = TIMEOUT, cwd: Path | None = None,
        env: Mapping[str, str] | None = None, pass_fds: Sequence[int] = ()) -> Result:
    """Runs a program to its end. `env` adds to the environment. A failure fails the test unless `check` is off."""
    done = subprocess.run(words(argv), input=stdin.encode(), capture_output=True, timeout=timeout * SLOWDOWN, cwd=cwd,
                          env={**os.environ, **(env or {})}, pass_fds=pass_fds)
    result = Result(shlex.join(words(argv)), done.returncode, done.stdout.decode(errors="replace"),
                    done.stderr.decode(errors="replace"))
    return result.checked() if check else result


def wait_for(condition: Callable[[], T | None], what: str, timeout: float = TIMEOUT, interval: float = 0.05) -> T:
    """Polls until `condition` gives something true, and returns that."""
    deadline = time.monotonic() + timeout * SLOWDOWN
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout * SLOWDOWN:g} s in vain for {what}")
        time.sleep(interval)
    return value


def unique(prefix: str) -> str:
    return f"{prefix}-{secrets.token_hex(4)}"


def write(path: Path, text: str, mode: int = 0o644) -> Path:
    """Writes a file, making its folders."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


class Daemon:
    """A program in the background, with its output in a log file."""

    def __init__(self, *argv: Word, log: Path) -> None:
        self.log = log
        with open(log, "ab") as output:
            self.process = subprocess.Popen(words(argv), stdin=subprocess.PIPE, stdout=output, stderr=output,
                                            start_new_session=True)

    def wait_until(self, condition: Callable[[], object], what: str, timeout: float = TIMEOUT) -> None:
        """Like wait_for, but gives up when the program ends, and shows its log."""
        try:
            wait_for(lambda: self.process.poll() is not None or condition(), what, timeout)
            assert self.process.returncode is None, f"exit status {self.process.returncode} before {what}"
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.log.read_text(errors='replace')[-4000:]}") from None

    def send(self, text: str) -> None:
        assert self.process.stdin
        os.write(self.process.stdin.fileno(), text.encode())

    def close(self) -> None:
        self.process.terminate()
        try:
            self.process.communicate(timeout=30)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.communicate()
