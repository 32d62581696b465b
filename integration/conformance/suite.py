"""Runs programs of the OCI validation suite, and reads what they print."""

import json
import re
import sys
from pathlib import Path

from testbed.fixtures import new_folder
from testbed.process import Result, Word, run

HERE = Path(__file__).parent

# Some programs leave a container behind, whose cgroup the next may want.
RUN_AND_CLEAN_UP = """./validation "$1"; status=$?
    for id in $("$RUNTIME" list --quiet); do "$RUNTIME" delete --force "$id"; done >/dev/null 2>&1
    exit $status"""


def on_read_only_host(*command: Word, cwd: Path | None = None, env: dict[str, str] | None = None) -> Result:
    """Programs of the suite bind the host's /etc into a bundle, and then delete that with all that it holds."""
    return run("unshare", "--mount", "--propagation=private", sys.executable, "-S", HERE / "read_only_host.py",
               new_folder("suite"), *command, check=False, timeout=120, cwd=cwd, env=env)


def run_program(suite: Path, name: str, runtime: Path, hardened: bool) -> Result:
    env = {"RUNTIME": str(HERE / "hardening_runtime.py" if hardened else runtime), "REAL_RUNTIME": str(runtime)}
    return on_read_only_host("sh", "-c", RUN_AND_CLEAN_UP, "sh", name, cwd=suite, env=env)


def failures_in(stream: str) -> list[str]:
    """A block may hold a container's whole stream. In a stream with no checks, a block's error is the failure."""
    blocks = [json.loads(block) for block in re.findall(r"^  ---\n(.*)$", stream, re.MULTILINE)]
    inner = [failure for block in blocks if "stdout" in block
             for failure in failures_in(block["stdout"]) + block["stderr"].splitlines()]
    checks = re.findall(r"^(not )?ok \d+ - (.*)$", stream, re.MULTILINE)
    # The check that follows such a block only sums it up.
    summaries = re.findall(r'^  \{.*"stdout":.*\n  \.\.\.\nnot ok \d+ - (.*)$', stream, re.MULTILINE) if inner else []
    found = [text for failed, text in checks if failed and text not in summaries and not text.endswith("# TODO")]
    if not checks:
        found += [block["error"] for block in blocks if "error" in block]
    if stream and not re.search(r"^1\.\.\d+$", stream, re.MULTILINE):
        found.append("the stream ends early")
    return inner + found


def failures(result: Result) -> list[str]:
    """Most programs exit with 0 however they fare. One that prints no TAP at all must have been refused something."""
    found = failures_in(result.stdout)
    if result.status != 0 or not (result.stdout or "failed to create" in result.stderr):
        found.append(f"status {result.status}: {result.stderr}")
    return found
