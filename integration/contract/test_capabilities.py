"""Capabilities: all five sets empty, no_new_privs, and no new user namespace."""

import os
import shutil
import struct

import pytest

from contract.support import answers, everywhere, once
from testbed.probes import masks

SETS = "exec grep ^Cap /proc/self/status"


@pytest.mark.parametrize("uid", [0, 1000])
def test_all_five_sets_are_empty(runtime, runc, greedy, uid):
    greedy.user(uid)
    assert masks(everywhere(runtime, greedy, SETS)) == [0] * 5
    assert all(masks(once(runc, greedy, SETS)))


def test_no_new_privs_is_set(runtime, runc, greedy):
    script = "exec grep NoNewPrivs /proc/self/status"
    assert everywhere(runtime, greedy, script).split() == ["NoNewPrivs:", "1"]
    assert once(runc, greedy, script).split() == ["NoNewPrivs:", "0"]


def test_a_set_uid_program_gains_nothing(runtime, runc, greedy):
    shutil.copy(greedy.rootfs / "bin/probe", greedy.rootfs / "bin/set-uid")
    (greedy.rootfs / "bin/set-uid").chmod(0o4755)
    (greedy.rootfs / "secret").touch(0o600)
    greedy.user(1000).process["capabilities"] = {}
    assert everywhere(runtime, greedy, "set-uid open-read /secret") == "/secret EACCES\n"
    assert once(runc, greedy, "set-uid open-read /secret") == "/secret ok\n"


def test_file_capabilities_gain_nothing(runtime, runc, greedy):
    revision_2_effective, dac_override = 0x02000001, 1 << 1
    capable = shutil.copy(greedy.rootfs / "bin/probe", greedy.rootfs / "bin/capable")
    os.setxattr(capable, "security.capability", struct.pack("<5I", revision_2_effective, dac_override, 0, 0, 0))
    (greedy.rootfs / "secret").touch(0o600)
    greedy.user(1000).process["capabilities"] = {"bounding": ["CAP_DAC_OVERRIDE"]}
    assert everywhere(runtime, greedy, "capable open-read /secret") == "/secret EACCES\n"
    assert once(runc, greedy, "capable open-read /secret") == "/secret ok\n"


def test_no_user_namespace_can_be_made(runtime, runc, greedy):
    script = "probe call clone-user-namespace clone3 user-namespace"
    assert list(answers(everywhere(runtime, greedy, script)).values()) == ["EPERM", "ENOSYS", "EPERM"]
    assert list(answers(once(runc, greedy, script)).values()) == ["EINVAL", "EINVAL", "ok"]
