"""The clients of Docker, Podman and containerd."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from . import programs
from .bundle import Json
from .process import Result, Word, run, unique, wait_for, words

IMAGE = "localhost/busybox:test"
TOOLCHAIN_IMAGE = "localhost/toolchain:test"


@dataclass(frozen=True)
class Engine:
    """Docker or Podman, on this host or in a guest. Keyword arguments go to process.run."""

    name: str
    client: Sequence[Word]
    execute: Callable[..., Result] = run
    runtime: str = "cordon"
    _names: list[str] = field(default_factory=list)

    @property
    def control(self) -> "Engine":
        """The same engine with runc, to show that a probe can fail."""
        return replace(self, runtime="runc")

    @property
    def is_docker(self) -> bool:
        return self.name.startswith("docker")

    def argv(self, *args: Word) -> list[str]:
        return words([*self.client, *args])

    def call(self, *args: Word, **how: Any) -> Result:
        """Any command of the client. A failure fails the test unless check=False."""
        return self.execute(*self.argv(*args), **how)

    def new_name(self) -> str:
        """A container name that is removed when the test ends."""
        self._names.append(unique("box"))
        return self._names[-1]

    def run_args(self, *args: Word, name: str | None = None) -> list[Word]:
        return ["run", "--pull=never", f"--runtime={self.runtime}", f"--name={name or self.new_name()}", *args]

    def run(self, *args: Word, name: str | None = None, **how: Any) -> Result:
        """`run OPTIONS IMAGE COMMAND` in the foreground. The status is the test's to check."""
        return self.call(*self.run_args(*args, name=name), **{"check": False, **how})

    def shell(self, script: str, *options: Word, image: str = IMAGE, **how: Any) -> Result:
        return self.run(*options, image, "sh", "-c", script, **how)

    def start(self, script: str, *options: Word, image: str = IMAGE) -> str:
        """Runs a shell script in the background, and returns the container's name."""
        name = self.new_name()
        self.shell(script, "--detach", *options, image=image, name=name, check=True)
        return name

    def exec(self, name: str, script: str, *options: Word, **how: Any) -> Result:
        return self.call("exec", *options, name, "sh", "-c", script, **{"check": False, **how})

    def inspect(self, name: str) -> Json:
        return cast(Json, json.loads(self.call("container", "inspect", name).stdout)[0])

    def logs(self, name: str) -> str:
        return self.call("logs", name).output

    def wait(self, name: str, **how: Any) -> int:
        return int(self.call("wait", name, **how).stdout)

    def wait_for_output(self, name: str, text: str) -> None:
        wait_for(lambda: text in self.logs(name), f"{text!r} from {name}", interval=0.1)

    def clean_up(self) -> None:
        if self._names:
            at_once = [] if self.is_docker else ["--time=0", "--ignore"]
            self.call("rm", "--force", "--volumes", *at_once, *self._names, check=False)
            self._names.clear()


@dataclass(frozen=True)
class Ctr:
    """containerd's own client."""

    client: Sequence[Word]
    runtime: Word
    _ids: list[str] = field(default_factory=list)

    @property
    def control(self) -> "Ctr":
        return replace(self, runtime=programs.system("runc"))

    def argv(self, *args: Word) -> list[str]:
        return words([*self.client, *args])

    def call(self, *args: Word, **how: Any) -> Result:
        return run(*self.argv(*args), **how)

    def new_id(self) -> str:
        self._ids.append(unique("box"))
        return self._ids[-1]

    def run_args(self, container_id: str, command: Sequence[Word], *options: Word) -> list[Word]:
        return ["run", "--runc-binary", self.runtime, *options, IMAGE, container_id, *command]

    def shell(self, script: str, *options: Word, **how: Any) -> Result:
        return self.call(*self.run_args(self.new_id(), ["sh", "-c", script], *options), **{"check": False, **how})

    def start(self, script: str, *options: Word) -> str:
        container_id = self.new_id()
        self.call(*self.run_args(container_id, ["sh", "-c", script], "--detach", *options))
        return container_id

    def exec(self, container_id: str, script: str, **how: Any) -> Result:
        return self.call("task", "exec", "--exec-id", unique("exec"), container_id, "sh", "-c", script,
                         **{"check": False, **how})

    def status(self, container_id: str) -> str | None:
        rows = (line.split() for line in self.call("task", "list").stdout.splitlines())
        return next((row[2] for row in rows if row[0] == container_id), None)

    def clean_up(self) -> None:
        while self._ids:
            container_id = self._ids.pop()
            self.call("task", "delete", "--force", container_id, check=False)
            self.call("container", "delete", container_id, check=False)
