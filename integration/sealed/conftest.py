"""An administrator who gives one job more than the host's ceilings."""

import json
import re

import pytest

from testbed import programs, schemas
from testbed.fixtures import HOST_POLICY, new_folder
from testbed.process import run, write


class Administrator:
    def __init__(self):
        self.file = new_folder("policy") / "policy.json"
        self.grant = {"id": "nightly", "revision": 1, "profile": "big", "caller_uids": [0], "workloads": []}
        self.policy = {"ceilings": {"pids": 20, "memory": "64MiB"}, "grants": [self.grant],
                       "profiles": {"big": {"ceilings": {"pids": 300, "memory": "256MiB"}}}}
        self.epoch = 0

    def call(self, *words):
        return schemas.checked(run(programs.CORDON, "policy", *words, "--json").stdout, "policy-output")

    def apply(self, *options):
        schemas.checked(write(self.file, json.dumps(self.policy)).read_text(), "host-policy")
        answer = self.call("apply", self.file, *options)
        self.epoch = answer["epoch"]
        return answer

    @property
    def contract(self):
        return f"{self.grant['id']}:{self.grant['revision']}:{self.epoch}"

    def approve(self, attempt):
        """Approves the workload that `attempt` runs, by the digest in its refusal."""
        self.apply()
        self.grant["workloads"].append(re.search(r"sha256:[0-9a-f]{64}", attempt().output)[0])
        self.apply()

    def sealed(self, bundle):
        # Each bundle's own /etc files would give it a digest of its own.
        bundle.config["mounts"] = [each for each in bundle.config["mounts"] if each["destination"][:5] != "/etc/"]
        bundle.config["annotations"]["dev.cordon.contract"] = self.contract
        return bundle

    def approved(self, runtime, bundle):
        self.approve(lambda: runtime.run(self.sealed(bundle)))
        return self.sealed(bundle)


@pytest.fixture
def admin():
    yield Administrator()
    HOST_POLICY.unlink(missing_ok=True)
