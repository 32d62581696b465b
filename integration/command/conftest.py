"""The `cordon` command, run from an empty project folder by a user whose home holds a secret."""

import json
import os
import subprocess

import pytest

from testbed.fixtures import new_folder
from testbed.process import run, unique, words, write
from testbed.programs import CORDON


class Cordon:
    def __init__(self, folder):
        self.folder = folder
        self.started = []

    def __call__(self, *argv, **options):
        return run(CORDON, *argv, **{"check": False, **options})

    def shell(self, line, *flags, **options):
        return self(*flags, "sh", "-c", line, **options)

    def start(self, line, *flags, before=()):
        """Returns once the shell line has printed "ready"."""
        process = subprocess.Popen(words([*before, CORDON, *flags, "sh", "-c", line]), text=True,
                                   stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.started.append(process)
        assert process.stdout.readline() == "ready\n", process.stderr.read()
        return process

    def policy(self, **keys):
        return "--policy", write(self.folder.parent / unique("policy"), json.dumps(keys))


@pytest.fixture
def home(monkeypatch):
    folder = new_folder("home")
    write(folder / "secret", "hidden\n")
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.fixture
def cordon(home, monkeypatch):
    project = home / "project"
    project.mkdir()
    monkeypatch.chdir(project)
    monkeypatch.setenv("PATH", f"/usr/bin:/bin:{os.environ['PATH']}")
    command = Cordon(project)
    yield command
    for process in command.started:
        process.kill()
        process.communicate()
