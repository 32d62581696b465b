"""A program on a pseudo-terminal of its own, as a person would run it."""

import errno
import os
import select
import subprocess
import termios
import time

from .process import SLOWDOWN, TIMEOUT, Word, words

CTRL_C = "\x03"


class Terminal:
    """Use it in a `with` statement. `output` is all that has been read so far, with CRLF made LF."""

    def __init__(self, *argv: Word, rows: int = 24, columns: int = 80) -> None:
        self._master, slave = os.openpty()
        self._received = b""
        self._matched = 0
        self.resize(rows, columns)
        self.process = subprocess.Popen(["setsid", "--ctty", *words(argv)], stdin=slave, stdout=slave, stderr=slave)
        os.close(slave)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._master)

    @property
    def output(self) -> str:
        return self._received.decode(errors="replace").replace("\r", "")

    def type(self, text: str) -> None:
        os.write(self._master, text.encode())

    def resize(self, rows: int, columns: int) -> None:
        termios.tcsetwinsize(self._master, (rows, columns))

    def expect(self, text: str, timeout: float = TIMEOUT) -> None:
        """Reads until `text` appears after the previous match."""
        deadline = time.monotonic() + timeout * SLOWDOWN
        while (found := self.output.find(text, self._matched)) < 0:
            assert self._read(deadline), f"the terminal closed before {text!r}:\n{self.output}"
        self._matched = found + len(text)

    def finish(self, timeout: float = TIMEOUT) -> int:
        """Reads to the end, and returns the exit status."""
        deadline = time.monotonic() + timeout * SLOWDOWN
        while self._read(deadline):
            pass
        return self.process.wait(timeout * SLOWDOWN)

    def _read(self, deadline: float) -> bool:
        ready, _, _ = select.select([self._master], [], [], max(0, deadline - time.monotonic()))
        assert ready, f"timed out on the terminal after:\n{self.output}"
        try:
            chunk = os.read(self._master, 65536)
        except OSError as error:
            if error.errno != errno.EIO:  # how a terminal says that its last user has gone
                raise
            return False
        self._received += chunk
        return bool(chunk)
