"""Configs and hosts far from the usual, on `run` of `true`."""

import json
import os
from pathlib import Path

from job import Bench
from testbed.bundle import Bundle
from timing import IDLE_GAP, Table, command, compare

LIVE_CONTAINERS = 1000


def _with_mounts(bench: Bench, count: int) -> Bundle:
    bundle = bench.bundle("true")
    for index in range(count):
        source = bundle.path / f"source-{index}"
        source.mkdir()
        bundle.bind(source, f"/mnt/{index}")
    return bundle


def _with_environment(bench: Bench, kibibytes: int) -> Bundle:
    bundle = bench.bundle("true")
    bundle.process["env"] += [f"V{index}={'x' * 1018}" for index in range(kibibytes)]
    return bundle


def _like_captured(bench: Bench, captured: Path) -> Bundle:
    """An engine's config with this host's paths. What named the engine's own processes or cgroups is left out."""
    bundle = bench.bundle("true")
    config = json.loads(captured.read_text())
    for index, mount in enumerate(config["mounts"]):
        if mount.get("type") == "bind":
            source = bundle.path / f"source-{index}"
            is_file = mount["destination"].startswith("/etc/") or mount["destination"].endswith(("env", "log", "init"))
            source.touch() if is_file else source.mkdir()
            mount["source"] = str(source)
    process, linux = config["process"], config["linux"]
    process.update(args=["true"], env=bundle.process["env"], terminal=False, user=bundle.process["user"])
    for holder, keys in ((config, "hooks annotations"), (process, "apparmorProfile oomScoreAdj rlimits capabilities"),
                         (linux, "uidMappings gidMappings sysctl")):
        for key in keys.split():
            holder.pop(key, None)
    linux.update({key: bundle.linux[key] for key in ("namespaces", "cgroupsPath", "resources")})
    bundle.config = {**config, "root": bundle.config["root"]}
    return bundle


def measure(bench: Bench) -> None:
    table = Table("`run` back to back, in ms", "cordon", "crun", "crun / cordon")

    def row(title: str, bundle: Bundle, gap: float = 0) -> None:
        table.ratio_row(title, compare({each.name: command(each.argv("run", "--bundle", bundle.save(), "box"))
                                        for each in (bench.cordon, bench.crun)}, gap=gap, rounds=2, each=10))

    row("200 writable folders mounted", _with_mounts(bench, 200))
    row("A 1 MiB environment", _with_environment(bench, 1024))
    for captured in bench.captured_configs:
        row(captured.stem, _like_captured(bench, captured))

    bundle, sleeper = bench.bundle("true"), bench.bundle("sleep", "3000")
    row("No other container", bundle)
    row("The same, idle host", bundle, IDLE_GAP)
    for index in range(LIVE_CONTAINERS - 1):
        sleeper.linux["cgroupsPath"] = f"/live-{os.getpid()}-{index}"
        command(bench.cordon.argv("run", "--detach", "--bundle", sleeper.save(), f"live{index}"))()
    row(f"Beside {LIVE_CONTAINERS - 1} live containers", bundle)
    row("The same, idle host", bundle, IDLE_GAP)
    for index in range(LIVE_CONTAINERS - 1):
        command(bench.cordon.argv("delete", "--force", f"live{index}"))()
