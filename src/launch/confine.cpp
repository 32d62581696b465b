#include "launch/confine.h"

#include <grp.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <algorithm>
#include <climits>

#include "base/text.h"
#include "launch/shield.h"
#include "launch/steps.h"
#include "sys/capabilities.h"
#include "sys/file.h"

namespace cordon::launch {
namespace {

using harden::Process;

Result<> request_label(sys::BorrowedFd proc, const std::string& file, const std::string& request) {
  TRY_ASSIGN(const sys::Fd setting, sys::open_resolved(proc, file, O_WRONLY, RESOLVE_BENEATH | RESOLVE_NO_XDEV));
  return sys::write_all(setting, request);
}

Result<> become_untraceable(const Process& /*process*/) {
  return sys::check(::prctl(PR_SET_DUMPABLE, 0), "become non-dumpable");
}

Result<> set_scheduling(const Process& process) {
  constexpr int kIoWhoProcess = 1;
  constexpr int kIoClassShift = 13;
  const sched_param no_priority{};
  TRY(sys::check(::syscall(SYS_sched_setscheduler, 0, process.scheduler.policy, &no_priority), "set the policy"));
  TRY(sys::check(::setpriority(PRIO_PROCESS, 0, process.scheduler.nice), "set the nice value"));
  const int io_priority = static_cast<int>(process.io_priority.io_class) << kIoClassShift | process.io_priority.level;
  TRY(sys::check(::syscall(SYS_ioprio_set, kIoWhoProcess, 0, io_priority), "set the I/O priority"));
  if (process.cpus.empty()) return {};
  cpu_set_t cpus{};
  for (const unsigned cpu : process.cpus) CPU_SET(cpu, &cpus);
  return sys::check(::sched_setaffinity(0, sizeof cpus, &cpus), "set process.execCPUAffinity");
}

Result<> set_inherited_settings(const Process& process) {
  constexpr mode_t kDefaultUmask = 022;
  ::umask(process.user.umask.value_or(kDefaultUmask));
  if (process.personality) TRY(sys::check(::personality(*process.personality), "set linux.personality"));
  return restore_descriptor_limit();
}

Result<> enter_working_folder(const Process& process) {
  TRY_ASSIGN(const sys::Fd root, sys::open("/", O_PATH));
  TRY_ASSIGN(const sys::Fd folder, sys::open_in_root(root, process.cwd, O_PATH | O_DIRECTORY));
  TRY(sys::check(::fchdir(folder.get()), "enter it"));
  std::array<char, PATH_MAX> path;
  if (::getcwd(path.data(), path.size()) == nullptr) return fail_errno("find it under the container's root");
  return {};
}

Result<> set_groups(const spec::User& user) {
  if (::setgroups(user.groups.size(), user.groups.data()) == 0) return {};
  // An unprivileged user's namespace forbids the call, and the groups stay that user's own.
  const bool only_primary = std::ranges::all_of(user.groups, [&](gid_t group) { return group == user.gid; });
  if (errno == EPERM && only_primary && sys::has_capability(CAP_SETGID)) return {};
  return fail_errno("set process.user.additionalGids");
}

Result<> switch_user(const Process& process) {
  const spec::User& user = process.user;
  TRY(set_groups(user));
  TRY(sys::check(::setresgid(user.gid, user.gid, user.gid), "become gid {}", user.gid));
  return sys::check(::setresuid(user.uid, user.uid, user.uid), "become uid {}", user.uid);
}

Result<> load_own_filter(const Process& /*process*/) {
  TRY(sys::check(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "set no_new_privs"));
  return seccomp::load(seccomp::workload_filter());
}

Result<> verify_confinement(const Process& process) {
  TRY(sys::expect_no_capabilities());
  std::array<uid_t, 3> uids{};
  std::array<gid_t, 3> gids{};
  TRY(sys::check(::getresuid(uids.data(), &uids[1], &uids[2]), "read the uids"));
  TRY(sys::check(::getresgid(gids.data(), &gids[1], &gids[2]), "read the gids"));
  if (std::ranges::count(uids, process.user.uid) != 3 || std::ranges::count(gids, process.user.gid) != 3) {
    return fail("the process has another user's ids");
  }
  if (::prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1) return fail("no_new_privs is not set");
  if (::prctl(PR_GET_DUMPABLE) != 0) return fail("the process can be traced");
  if (::prctl(PR_GET_SECCOMP) != SECCOMP_MODE_FILTER) return fail("no system-call filter is loaded");
  if (::sched_getscheduler(0) != static_cast<int>(process.scheduler.policy) || ::getpriority(PRIO_PROCESS, 0) < 0) {
    return fail("the process has a raised priority");
  }
  return seccomp::probe_workload_filter();
}

constexpr Step<const Process> kSteps[] = {
    {"set scheduling", set_scheduling},
    {"", set_inherited_settings},
    {"process.cwd", enter_working_folder},  // as runc does, even where the user could not
    {"", [](const Process&) { return sys::empty_bounding_set(); }},
    {"", [](const Process&) { return sys::lock_secure_bits(); }},
    {"switch user", switch_user},
    {"", become_untraceable},  // a change of ids resets it
    {"", [](const Process&) { return sys::clear_capabilities(); }},
    {"filter system calls", load_own_filter},
    {"verify confinement", verify_confinement},
};

}  // namespace

Result<> apply_host_settings(pid_t pid, const Process& process) {
  // Written even when equal: a privileged write also sets the floor that the workload could return to.
  TRY(sys::write_file(sys::kCwd, cordon::format("/proc/{}/oom_score_adj", pid == 0 ? "self" : std::to_string(pid)),
                      std::to_string(process.oom_score_adjustment)));
  for (const spec::Rlimit& wanted : process.rlimits) {
    if (wanted.hard == 0) continue;
    const auto resource = static_cast<__rlimit_resource>(wanted.resource);
    rlimit limit{};
    TRY(sys::check(::prlimit(pid, resource, nullptr, &limit), "read {}", wanted.name));
    if (wanted.hard <= limit.rlim_max) continue;
    limit.rlim_max = wanted.hard;
    TRY(sys::check(::prlimit(pid, resource, &limit, nullptr), "process.rlimits: raise {}", wanted.name));
  }
  return {};
}

Result<> request_security_labels(sys::BorrowedFd proc, const Process& process) {
  if (!process.apparmor_profile.empty()) {
    TRY(in_context("process.apparmorProfile " + quote(process.apparmor_profile),
                   request_label(proc, "thread-self/attr/apparmor/exec", "exec " + process.apparmor_profile)));
  }
  if (process.selinux_label.empty()) return {};
  return in_context("process.selinuxLabel " + quote(process.selinux_label),
                    request_label(proc, "thread-self/attr/exec", process.selinux_label));
}

Result<> leave_groups() {
  if (::setgroups(0, nullptr) < 0 && errno != EPERM) return fail_errno("leave the groups");
  return {};
}

Result<> become_namespace_root(const spec::User& user) {
  // Where 0 is not mapped, the capabilities do not depend on the uid, and the workload's will do.
  if (::setresgid(0, 0, 0) < 0) TRY(sys::check(::setresgid(user.gid, user.gid, user.gid), "become gid {}", user.gid));
  if (::setresuid(0, 0, 0) < 0) TRY(sys::check(::setresuid(user.uid, user.uid, user.uid), "become uid {}", user.uid));
  return {};
}

Result<> write_zero_to_each(std::span<const sys::Fd> cgroup_tasks) {
  for (const sys::Fd& tasks : cgroup_tasks) TRY(in_context("join the cgroup", sys::write_all(tasks, "0")));
  return {};
}

Result<> confine(const Process& process) { return run_steps(kSteps, process); }

Result<> apply_callers_restrictions(const Process& process, const seccomp::Filter& filter) {
  for (const spec::Rlimit& wanted : process.rlimits) {
    const rlimit limit{wanted.soft, wanted.hard};
    TRY(sys::check(::setrlimit(wanted.resource, &limit), "process.rlimits: set {}", wanted.name));
  }
  if (filter.instructions.empty()) return {};
  return seccomp::load(filter.instructions, filter.flags);
}

}  // namespace cordon::launch
