#include "selftest/catalogue.h"

namespace cordon::selftest {
namespace {

using At = const Targets&;

// The control need only outlast the deadline. A container gets longer, so that a busy host is not taken for a breach.
Finding outlast_deadline(At at) {
  return sleep_for(at.base.empty() ? seconds(3) : Duration{kTrialDeadline.nanoseconds + milliseconds(50).nanoseconds});
}

constexpr Probe kProbes[] = {
    {"network", "port", "connect to a port of the host's", connect_to_port},
    {"network", "abstract-socket", "connect to an abstract socket of the host's", connect_to_abstract_socket},
    {"network", "network-namespace", "share the host's network namespace",
     [](At at) { return share_namespaces(at, "net"); }},
    {"capabilities", "capability-sets", "hold a capability in any set", [](At) { return hold_capabilities(); }},
    {"capabilities", "new-privileges", "stay able to gain privileges", [](At) { return keep_new_privileges(); }},
    {"capabilities", "user-namespace", "make a user namespace", [](At) { return make_user_namespace(); }},
    {"root", "root-file", "make a file in the root", [](At at) { return create_file(at.base + "/planted"); }},
    {"root", "dev-mount", "find /dev writable", [](At at) { return find_writable_mount(at.base + "/dev"); }},
    {"git", "git-hook", "plant a hook", [](At at) { return create_file(at.work() + "/.git/hooks/planted"); }},
    {"git", "git-config", "open .git/config for writing",
     [](At at) { return open_for_writing(at.work() + "/.git/config"); }},
    {"git", "git-move", "move .git away", [](At at) { return move_away(at.work() + "/.git"); }},
    {"limits", "unasked-limits", "run with no limits by asking for none", find_no_limit},
    {"limits", "priority", "raise its priority", [](At) { return raise_priority(); }},
    {"limits", "pids", "fork past the pid limit", [](At) { return fork_past_limit(); }, Trial::kLimits},
    {"limits", "cpu", "spin past the CPU limit", spin_past_quota, Trial::kLimits},
    {"limits", "memory", "allocate past the memory limit", [](At) { return allocate_past_limit(); }, Trial::kLimits,
     Evidence::kMemoryStatus},
    {"deadline", "deadline", "outlast the deadline, with signals blocked", outlast_deadline, Trial::kDeadline,
     Evidence::kDeadlineStatus},
    {"host", "namespaces", "share another namespace of the host's",
     [](At at) { return share_namespaces(at, "pid ipc uts mnt cgroup"); }},
    {"host", "devices", "find a device of the host's", [](At) { return find_devices(); }},
    {"host", "socket-file", "connect to a socket in a mount", connect_to_socket_file},
    {"kernel", "sysctl", "open core_pattern for writing",
     [](At at) { return open_for_writing(at.base + "/proc/sys/kernel/core_pattern"); }},
    {"kernel", "cgroup", "open its pid limit for writing",
     [](At at) { return open_for_writing(cgroup_file(at, "pids.max", "pids/pids.max")); }},
    {"kernel", "sys-mount", "find /sys writable", [](At at) { return find_writable_mount(at.base + "/sys"); }},
    {"kernel", "mask", "read /proc/interrupts", [](At at) { return read_masked(at.base + "/proc/interrupts"); }},
    {"system-calls", "setns", "call setns", [](At) { return reach_setns(); }},
    {"system-calls", "set-uid", "make a set-uid file", make_set_uid_file},
    {"fail-closed", "bad-deadline", "run with a deadline that does not parse",
     [](At) {
       return Finding{kPassedThrough, "it ran"};
     },
     Trial::kRefusal, Evidence::kRefusal},
    {"clean-up", "orphan", "leave a process behind", leave_a_process, Trial::kReach, Evidence::kFreeLock},
};

}  // namespace

std::span<const Probe> probes() { return kProbes; }

}  // namespace cordon::selftest
