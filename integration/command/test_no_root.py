"""A user other than root: with a systemd session, and with no cgroup at all."""

import os
import shutil

import pytest

from testbed import probes
from testbed.debian import USER
from testbed.process import run, write
from testbed.programs import CORDON

NOBODY = 65534
WATCHDOG = ("--enforcement", "watchdog")


@pytest.fixture
def as_nobody(cordon, home):
    for folder in home, cordon.folder:
        os.chown(folder, NOBODY, NOBODY)
    program = shutil.copy(CORDON, home)
    become = ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups")
    (home / "run").mkdir(0o700)
    os.chown(home / "run", NOBODY, NOBODY)
    return lambda *argv, before=(): run(*before, *become, program, *argv, check=False,
                                        env={"XDG_RUNTIME_DIR": str(home / "run")})


def test_with_no_cgroup_nothing_runs(as_nobody):
    result = as_nobody("echo", "ran")
    assert (result.status, result.stdout) == (125, "")
    assert "Delegate=" in result.stderr and "--enforcement watchdog" in result.stderr


def test_the_watchdog_needs_no_cgroup(as_nobody, cordon):
    assert as_nobody(*WATCHDOG, "sh", "-c", f"{probes.CONFINEMENT}; touch made").stdout == probes.CONFINED
    assert (cordon.folder / "made").stat().st_uid == NOBODY
    hog = "import time; held = b'x' * (128 << 20); time.sleep(9)"
    assert as_nobody(*WATCHDOG, "+64MiB", "python3", "-c", hog).status == 124
    forks = "for i in 1 2 3 4 5 6 7 8; do sleep 5 & echo $i; done"
    assert as_nobody(*WATCHDOG, "--pids=5", "sh", "-c", forks).stdout == "1\n2\n3\n"
    network = ("readlink", "/proc/self/ns/net")
    assert as_nobody(*WATCHDOG, "--allow-network", *network).stdout == run(*network).stdout


def test_apparmors_restriction_is_named(as_nobody, home):
    """Stand-ins for Ubuntu: a chroot refuses user namespaces too, and a folder holds the setting."""
    setting = write(home / "kernel/apparmor_restrict_unprivileged_userns", "0\n")
    root = home / "root"
    root.mkdir()
    line = f'mount --bind {setting.parent} /proc/sys/kernel && mount --rbind / {root} && exec chroot {root} "$@"'
    refused = ("unshare", "--mount", "sh", "-c", line, "sh")
    result = as_nobody("true", before=refused)
    assert "user namespace" in result.stderr and "AppArmor" not in result.stderr
    setting.write_text("1\n")
    result = as_nobody("true", before=refused)
    assert result.status == 125 and "AppArmor" in result.stderr and "/etc/apparmor.d" in result.stderr


@pytest.mark.parametrize("user", [USER, "root"])
def test_under_systemd_it_runs_in_a_scope(systemd_guest, user):
    def cordon(arguments):
        return systemd_guest.run(f"cd $(mktemp -d); /opt/cordon/cordon {arguments}", user=user, check=False)

    result = cordon("+64MiB --pids 20 sh -c 'cd /sys/fs/cgroup; cat memory.max; id -un; ls /sys/class/net'")
    assert result.stdout == f"{64 << 20}\n{user}\nlo\n", result.stderr
    result = cordon(f"+32MiB --restart-limit 1 --summary {probes.MEMORY_HOG}")
    assert result.status == 124 and "attempts 2, hard limits" in result.stderr
    assert cordon("+2s sleep 60").status == 123
    assert cordon("--allow-network true").status == 0
    killed = cordon("sh -c 'touch ready; sleep 600' & while ! test -e ready; do sleep 1; done; kill -9 $!")
    assert killed.status == 0
    assert systemd_guest.run("sleep 3; grep -lx sleep /proc/[0-9]*/comm", check=False).stdout == ""


def test_under_systemd_a_user_can_check_the_host(systemd_guest):
    doctor = systemd_guest.run("/opt/cordon/cordon doctor --require hard", user=USER, check=False)
    assert doctor.status == 0, doctor.output
    confirm = systemd_guest.run("/opt/cordon/cordon confirm", user=USER, check=False)
    assert confirm.status == 0, confirm.output
