"""A Compose file with `runtime: cordon`."""

import pytest

from testbed import artefacts, daemons, probes
from testbed.engine import IMAGE
from testbed.process import run, unique, write

FILE = f"""
x-job: &job
  image: {IMAGE}
  pull_policy: never
  command: [sh, /work/job.sh]
  volumes: [".:/work"]
services:
  control: *job
  job:
    <<: *job
    runtime: cordon
    depends_on: {{server: {{condition: service_healthy}}}}
  server:
    image: {IMAGE}
    pull_policy: never
    runtime: cordon
    command: [sh, -c, "touch /tmp/up; exec sleep 600"]
    stop_grace_period: 1s
    healthcheck: {{test: [CMD, test, -e, /tmp/up], interval: 300ms, retries: 100}}
"""


@pytest.fixture
def compose(docker, workdir):
    command = [artefacts.compose(), "--file", write(workdir / "compose.yaml", FILE), "--project-name", unique("stack")]

    def call(*args, **how):
        return run(*command, *args, env={"DOCKER_HOST": daemons.DOCKER_SOCKET}, **how)

    yield call
    call("down", "--remove-orphans")


def test_a_service_waits_for_a_healthy_one_and_runs_confined(compose, workdir):
    write(workdir / "job.sh", f"exec >/work/seen\n{probes.CONFINEMENT}\nexit 7")
    assert compose("up", "--exit-code-from=control", "control", check=False).status == 7
    assert "eth0" in (workdir / "seen").read_text()
    assert compose("up", "--exit-code-from=job", "job", check=False).status == 7
    assert (workdir / "seen").read_text() == probes.CONFINED
