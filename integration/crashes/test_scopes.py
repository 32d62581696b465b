"""Under the systemd driver, no scope outlives `delete`, whenever the runtime or its helper was killed."""

import errno
import json

import pytest

from crashes.steps import call_of, fallible, of_runtime
from testbed import debian, guest, programs
from testbed.fixtures import new_folder
from testbed.process import write

pytestmark = pytest.mark.long

# Each takes an id. A job is slow to start, so one job makes many trials.
FUNCTIONS = f"""
runtime="{guest.RUNTIME} --systemd-cgroup"
create="$runtime create --bundle /bundle"
sabotage="{guest.PROGRAMS / programs.SABOTEUR.name} /tmp/steps"
left() {{
  find /run/cordon /sys/fs/cgroup/system.slice -maxdepth 1 -name "*trial$1*"
  systemctl list-units --all --plain --no-legend "*trial$1*"
}}
remove() {{ $runtime delete --force "trial$1" || echo "delete failed for $1"; left "$1"; }}
"""


@pytest.fixture(scope="module")
def machine(busybox_archive):
    with debian.boot("debian13", new_folder("guest")) as booted:
        booted.run(f"mkdir -p /bundle/rootfs && tar -C /bundle/rootfs -xf {booted.put(busybox_archive)}")
        yield booted


@pytest.fixture
def shell(machine, bundle):
    """Runs lines that can use FUNCTIONS, and gives what they print."""
    bundle.command("sleep", "600").linux["cgroupsPath"] = "system.slice:cordon:"
    bundle.config["mounts"] = [mount for mount in bundle.config["mounts"] if mount["type"] != "bind"]
    machine.run("cat >/bundle/config.json", stdin=json.dumps(bundle.config))

    def run_lines(*lines):
        write(machine.shared / "trials", "\n".join([FUNCTIONS, *lines]))
        return machine.run("sh /share/trials", timeout=900).stdout

    return run_lines


def spread(items, count):
    return items[::max(1, len(items) // count)]


def expect_all_gone(shell, count):
    """A scope could also arrive late."""
    assert shell("sleep 2; left", "grep -ls ^cordon /proc/*/comm; true") == ""
    assert shell(*(f"$create trial{n}x || echo 'cannot use {n} again'; remove {n}x" for n in range(0, count, 4))) == ""


def test_a_scope_is_seen(shell):
    assert "cordon-trial0x.scope loaded active" in " ".join(shell("$create trial0x; left 0x").split())
    assert shell("remove 0x") == ""


def test_create_is_killed_at_a_spread_of_calls(shell):
    steps = of_runtime(shell("$sabotage kill '' $create trial0x; remove 0x; cat /tmp/steps").splitlines())
    helper_ends = next(index for index, step in enumerate(steps) if call_of(step) == "wait4")
    chosen = steps[helper_ends - 6:helper_ends + 10] + spread(steps[helper_ends + 10:], 10)
    trials = (f"$sabotage kill '{step}' $create trial{n}x; grep -x hit /tmp/steps; remove {n}x"
              for n, step in enumerate(chosen))
    assert shell(*trials) == "hit\n" * len(chosen)
    expect_all_gone(shell, len(chosen))


def test_create_is_killed_at_a_spread_of_moments(shell):
    count = 40
    timing = shell("$create trial0x; remove 0x", "date +%s.%N; $create trial0x; date +%s.%N; remove 0x")
    began, ended = map(float, timing.split())
    # With --foreground, timeout kills the runtime alone, and otherwise its process group.
    said = shell(*(f"timeout {'--foreground' * (n % 2)} -s KILL {(ended - began) * (n + 1) / count:.3f} "
                   f"$create trial{n}x || echo killed; remove {n}x" for n in range(count)))
    print(said.count("killed"), "killed")
    assert said.replace("killed\n", "") == "" and said.count("killed") > count / 4
    expect_all_gone(shell, count)


def test_delete_meets_a_call_that_fails(shell):
    start = "$create trial{0}x && $runtime start trial{0}x".format
    steps = shell(start(0), "$sabotage kill '' $runtime delete --force trial0x; cat /tmp/steps").splitlines()
    first_removal = next(index for index, step in enumerate(steps) if call_of(step) == "rmdir")
    chosen = fallible(of_runtime(steps[first_removal - 6:]))[:24]
    assert shell(*(f"{start(n)}; $sabotage {errno.ENOMEM} '{step}' $runtime delete --force trial{n}x && left {n}x; "
                   f"remove {n}x" for n, step in enumerate(chosen))) == ""
    expect_all_gone(shell, len(chosen))


def test_a_failed_create_spares_a_namesake_in_another_slice(shell):
    said = shell("$create trial0x && cp -a /bundle /other && sed -i s/system.slice/other.slice/ /other/config.json",
                 "$runtime --root /run/other create --bundle /other trial0x 2>/dev/null || echo refused",
                 "$runtime state trial0x | grep -o '\"status\": *\"created\"' | wc -l; rm -r /other; remove 0x")
    assert said == "refused\n1\n"
