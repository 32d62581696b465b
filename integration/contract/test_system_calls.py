"""System calls: Cordon's allow-list, stacked with the caller's profile."""

import errno
import platform
import signal

from contract.support import answers, everywhere, once

REFUSED = {
    **dict.fromkeys(["mount", "open_tree", "chroot", "setns", "keyctl", "bpf", "perf_event_open", "userfaultfd",
                     "open_by_handle_at", "tiocsti", "tiocsti-high-bits", "tioclinux", "setuid-mode"], "EPERM"),
    **dict.fromkeys(["clone3", "openat2", "io_uring"], "ENOSYS"),
    **dict.fromkeys(["vsock", "packet-socket"], "EAFNOSUPPORT"),
    "uevent-socket": "EPROTONOSUPPORT",
}


def test_the_allow_list_holds_with_no_profile(runtime, runc, greedy):
    script = f"probe call {' '.join(REFUSED)}"
    assert answers(everywhere(runtime, greedy, script)) == REFUSED
    control = answers(once(runc, greedy, script))
    assert control.keys() == REFUSED.keys() and not control.items() & REFUSED.items()


def test_a_profile_cannot_loosen_it(runtime, runc, greedy):
    greedy.linux["seccomp"] = {"defaultAction": "SCMP_ACT_ALLOW"}
    assert everywhere(runtime, greedy, "probe call user-namespace") == "user-namespace EPERM\n"
    assert once(runc, greedy, "probe call user-namespace") == "user-namespace ok\n"


def test_a_profile_tightens_it(runtime, greedy):
    script = "probe call getsid keyctl"
    assert answers(once(runtime, greedy, script)) == {"getsid": "ok", "keyctl": "EPERM"}
    rule = {"names": ["getsid"], "action": "SCMP_ACT_ERRNO", "errnoRet": errno.EDOM}
    greedy.linux["seccomp"] = {"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [rule]}
    assert answers(everywhere(runtime, greedy, script)) == {"getsid": "EDOM", "keyctl": "EPERM"}


if platform.machine() == "x86_64":  # a 64-bit Arm program has no way to make another architecture's call
    def test_a_call_of_another_architecture_kills_the_process(runtime, runc, greedy):
        script = "ulimit -c 0; (probe call x32; echo status $?) 2>/dev/null"
        assert everywhere(runtime, greedy, script) == f"status {128 + signal.SIGSYS}\n"
        assert once(runc, greedy, script).endswith("status 0\n")


def test_the_callers_restrictions_do_not_bind_the_set_up(runtime, runc, bundle):
    set_up = "capset chdir fchdir getcwd pivot_root setgroups setresuid setuid".split()
    bundle.linux["seccomp"] = {"defaultAction": "SCMP_ACT_ALLOW",
                               "syscalls": [{"names": set_up, "action": "SCMP_ACT_ERRNO"}]}
    bundle.process["rlimits"] = [{"type": "RLIMIT_NOFILE", "soft": 3, "hard": 3}]
    bundle.command("probe", "open-read", "/")
    assert runtime.run(bundle).output == "/ EMFILE\n"
    assert runc.run(bundle).stdout == ""
