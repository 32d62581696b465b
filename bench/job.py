"""The hardened job that every runtime is given, and the runtimes."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from testbed import artefacts, cgroups, daemons, programs
from testbed.bundle import Bundle, Json, make_busybox_root
from testbed.process import run, unique, write


@dataclass(frozen=True)
class Runtime:
    name: str
    program: Path

    def argv(self, *args: str | Path) -> list[str]:
        return [str(self.program), "--root", f"/run/bench/{self.name}", *map(str, args)]


class Bench:
    """Lives inside the test bed's namespaces, in `folder`."""

    def __init__(self, folder: Path, chart: Path | None = None, captured_configs: Sequence[Path] = ()) -> None:
        self.folder = folder
        self.chart = chart
        self.captured_configs = captured_configs
        self.image = make_busybox_root(folder / "busybox")
        self.archive = folder / "busybox.tar"
        run("tar", "-C", self.image, "--numeric-owner", "-cf", self.archive, ".")
        self.cordon = Runtime("cordon", programs.RUNTIME)
        self.crun = Runtime("crun", artefacts.peers() / "bin/crun")
        self.runtimes = [self.cordon, self.crun, Runtime("runc", artefacts.peers() / "bin/runc")]
        if os.path.ismount(unified := cgroups.ROOT / "unified"):
            run("mount", "-t", "tmpfs", "tmpfs", unified)  # crun refuses the hybrid layout

    def leave_unwalked(self, tree: str) -> None:
        write(Path("/etc/cordon/host-policy.json"), json.dumps({"unwalked_read_only_trees": [tree]}))

    @cache
    def docker_defaults(self) -> Json:
        """The `linux` section that a real dockerd sends, with its seccomp profile and masks."""
        with daemons.containerd(self.folder) as _, daemons.docker(self.folder) as docker:
            daemons.import_image(docker, self.archive)
            container = docker.inspect(docker.control.start("sleep 60", "--network=none"))["Id"]
            config = next(Path("/run/containerd").glob(f"*/moby/{container}/config.json")).read_text()
            docker.clean_up()
        linux: Json = json.loads(config)["linux"]
        return linux

    def bundle(self, *command: str) -> Bundle:
        """Docker's config, hardened by hand as far as a peer can follow Cordon. Its quota needs a timekeeper."""
        bundle = Bundle(self.folder / unique("bundle"), self.image).command(*command)
        bundle.config["root"]["readonly"] = True
        bundle.process.update(noNewPrivileges=True, capabilities={"bounding": []})
        for key in ("seccomp", "maskedPaths", "readonlyPaths"):
            bundle.linux[key] = self.docker_defaults()[key]
        bundle.linux["namespaces"].append({"type": "cgroup"})
        bundle.limit(memory={"limit": 1 << 30, "swap": 1 << 30}, pids={"limit": 512},
                     cpu={"quota": 150_000, "period": 100_000})
        for place in ("/tmp", "/var/tmp", "/run", "/root"):
            bundle.config["mounts"].append({"destination": place, "type": "tmpfs", "source": "tmpfs",
                                            "options": ["nosuid", "nodev"]})
        bundle.save()
        return bundle
