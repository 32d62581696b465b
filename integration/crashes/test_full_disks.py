"""The disks of the state, the reports and the cache, with each small number of blocks or inodes to spare."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from crashes.stage import finish, report_of
from testbed.mounts import tmpfs_at

LEVELS = range(9)  # the last is room enough

pytestmark = pytest.mark.parametrize("unit", ["blocks", "inodes"])


class Disk:
    def __init__(self, folder):
        self.folder = folder

    def empty(self):
        for entry in self.folder.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()

    def fill(self, unit, spare):
        room = os.statvfs(self.folder)
        if unit == "blocks":
            (self.folder / ".filler").write_bytes(bytes((room.f_bavail - spare) * room.f_frsize))
        else:
            for number in range(room.f_favail - spare):
                (self.folder / f".filler{number}").touch()
        room = os.statvfs(self.folder)
        assert (room.f_bavail if unit == "blocks" else room.f_favail) == spare

    def free(self):
        for filler in self.folder.glob(".filler*"):
            filler.unlink()


@contextmanager
def small_disk(folder):
    with tmpfs_at(folder, "size=256k,nr_inodes=32,mode=700", lazy=True):
        yield Disk(folder)


@pytest.fixture
def state_disk(stage):
    with small_disk(stage.runtime.folder / "disk") as disk:
        stage.runtime.root = disk.folder / "state"
        yield disk
        stage.call("delete")


def attempt(stage, verb):
    """Gives the status, and what was said on stderr."""
    stage.prepare(verb)
    status = finish(stage.spawn(verb))
    said = stage.errors.read_text()
    stage.check(verb, status, creates_again=False)
    return status, said


@pytest.mark.parametrize("verb", ["create", "run"])
def test_without_room_for_the_state_nothing_runs(stage, state_disk, unit, verb):
    statuses = []
    for spare in LEVELS:
        state_disk.empty()
        state_disk.fill(unit, spare)
        status, said = attempt(stage, verb)
        assert (status, stage.has_probed()) == (0, True) or (status == 125 and "no space left" in said.lower()), said
        statuses.append(status)
    assert statuses[0] == 125 and statuses[-1] == 0


def test_a_container_outlives_the_filling_of_its_state_disk(stage, state_disk, unit):
    stage.prepare("start")
    state_disk.fill(unit, 0)
    stage.go_on("start")
    assert stage.has_probed()
    refused = stage.runtime.call("update", "--memory", 64 << 20, stage.id, check=False)
    assert refused.status != 0 and "no space left" in refused.stderr.lower()
    assert stage.observe() == stage.undisturbed
    for verb in ("pause", "resume"):
        stage.runtime.call(verb, stage.id)
    assert stage.runtime.call("exec", stage.id, "echo", "in").stdout == "in\n"
    stage.delete()


def test_the_deadline_is_kept_and_reported_on_a_full_state_disk(stage, state_disk, unit):
    container = stage.runtime.create(stage.bundle.deadline("50ms").command("sleep", "600"))
    state_disk.fill(unit, 0)
    container.start()
    assert container.wait() == 123
    container.delete()
    assert stage.left() == {}
    assert report_of(container.id)["status"] == 123


def test_without_room_for_a_report_it_runs_and_warns(stage, unit):
    with small_disk(Path("/var/lib/cordon")) as disk:
        warned = []
        for spare in LEVELS:
            disk.empty()
            disk.fill(unit, spare)
            status, said = attempt(stage, "create")
            assert (status, stage.has_probed()) == (0, True), said
            warned.append("the report was not stored" in said)
            disk.free()
            attempt(stage, "create")
            assert report_of(stage.id)["clean_up"] == "complete"
        assert warned[0] and not warned[-1]


def test_without_room_in_the_cache_it_runs_and_leaves_no_draft(stage, unit):
    with small_disk(Path("/var/cache/cordon")) as disk:
        entries = []
        for spare in LEVELS[:3]:
            disk.empty()
            disk.fill(unit, spare)
            for _ in ("compiled", "cached, if there was room"):
                assert (*attempt(stage, "create"), stage.has_probed()) == (0, "", True)
            disk.free()
            entries.append([entry.name.partition("-")[0] for entry in disk.folder.iterdir()])
        assert entries[0] == [] and entries[-1] == ["seccomp"]
