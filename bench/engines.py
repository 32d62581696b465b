"""`docker run` and `podman run` from end to end, where the engine takes most of the time."""

from job import Bench
from testbed import artefacts, daemons
from testbed.engine import IMAGE, Engine
from testbed.process import run
from timing import Table, command, compare

HARDENED = """--rm --pull=never --network=none --read-only --cap-drop=ALL --security-opt=no-new-privileges
    --memory=1g --memory-swap=1g --pids-limit=512 --cpus=2 --tmpfs=/tmp""".split()


def _row(table: Table, bench: Bench, title: str, engine: Engine, names: dict[str, str]) -> None:
    daemons.import_image(engine, bench.archive)
    client = ["/usr/bin/env", *engine.argv()]
    table.ratio_row(title, compare({
        name: command([*client, "run", f"--runtime={runtime}", *HARDENED, IMAGE, "true"])
        for name, runtime in names.items()}, rounds=3, each=6))


def measure(bench: Bench) -> None:
    table = Table("From end to end, in ms", "cordon", "crun", "runc", "crun / cordon")
    aliases = {each.name: f"bench-{each.name}" for each in bench.runtimes}
    registered = {"runtimes": {aliases[each.name]: {"path": str(each.program)} for each in bench.runtimes}}
    with daemons.containerd(bench.folder), daemons.docker(bench.folder, registered) as docker:
        version = docker.call("version", "--format={{.Server.Version}}").stdout.split("+")[0].strip()
        _row(table, bench, f"`docker run`, {version}", docker, aliases)
    program = artefacts.peers() / "bin/podman"
    with daemons.podman("podman", program, bench.folder, "10.89.0.0/16") as podman:
        _row(table, bench, f"`podman run`, {run(program, '--version').stdout.split()[-1]}", podman,
             {each.name: str(each.program) for each in bench.runtimes})
