"""Docker with userns-remap."""

import os

from testbed import probes
from testbed.daemons import REMAPPED_ROOT


def test_root_is_the_remapped_user(remapped_docker, workdir):
    os.chown(workdir, REMAPPED_ROOT, REMAPPED_ROOT)
    result = remapped_docker.shell("id -u; cat /proc/self/uid_map; touch /work/made", "-v", f"{workdir}:/work")
    assert result.checked().stdout.split() == ["0", "0", str(REMAPPED_ROOT), "65536"]
    assert (workdir / "made").stat().st_uid == REMAPPED_ROOT


def test_the_container_is_confined(remapped_docker):
    assert remapped_docker.control.shell(probes.CONFINEMENT).checked().stdout != probes.CONFINED
    assert remapped_docker.shell(probes.CONFINEMENT).stdout == probes.CONFINED


def test_exec_joins_the_user_namespace_and_is_confined(remapped_docker):
    name = remapped_docker.start("exec sleep 600")
    assert str(REMAPPED_ROOT) in remapped_docker.exec(name, "cat /proc/self/uid_map").stdout
    assert remapped_docker.exec(name, probes.CONFINEMENT).stdout == probes.CONFINED


def test_the_deadline_gives_123(remapped_docker):
    assert remapped_docker.shell("sleep 10", "--env=CORDON_DEADLINE=1s").status == 123


def test_passing_the_memory_limit_gives_124(remapped_docker):
    assert remapped_docker.shell(probes.MEMORY_HOG, "--memory=32m").status == 124
