#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "launch/launch.h"
#include "selftest/doctor.h"
#include "selftest/task.h"
#include "sys/capabilities.h"
#include "sys/file.h"

namespace cordon::selftest {
namespace {

constexpr int kNamespaces = CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP;
constexpr std::string_view kOrUnconfined = "or run Cordon outside the container or filter that forbids it";

Check feature(std::string name, int error, std::string_view what, std::string_view remedy) {
  if (error == 0) return {std::move(name), Health::kOk, std::string(what)};
  return {std::move(name), Health::kFailed, cordon::format("{}: {}", what, describe_errno(error)),
          cordon::format("{}, {}", remedy, kOrUnconfined)};
}

Check check_system_calls() {
  // With these arguments a call that exists does nothing, and fails with neither ENOSYS nor a filter's EPERM.
  for (const auto& [name, number] : {std::pair{"clone3", SYS_clone3},
                                     {"openat2", SYS_openat2},
                                     {"pidfd_open", SYS_pidfd_open},
                                     {"mount_setattr", SYS_mount_setattr}}) {
    if (::syscall(number, -1L, 0L, -1L, 0L, 0L) < 0 && (errno == ENOSYS || errno == EPERM)) {
      return feature("system-calls", errno, name, "boot Linux 5.12 or later");
    }
  }
  return {"system-calls", Health::kOk, "clone3, openat2, pidfd_open, mount_setattr"};
}

Check check_seccomp() {
  const uint32_t action = SECCOMP_RET_KILL_PROCESS;
  return feature("seccomp", error_of(::syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action)),
                 "system-call filters", "boot a kernel with CONFIG_SECCOMP_FILTER");
}

Check check_checkpoint_restore() {
  unsigned size = 0;
  return feature("checkpoint-restore", error_of(::prctl(PR_SET_MM, PR_SET_MM_MAP_SIZE, &size, 0, 0)),
                 "PR_SET_MM_MAP, which hides the runtime's file", "boot a kernel with CONFIG_CHECKPOINT_RESTORE");
}

int enter_namespaces() {
  if (!sys::has_capability(CAP_SYS_ADMIN) && ::unshare(CLONE_NEWUSER) < 0) return -1;
  return ::unshare(kNamespaces);
}

// AppArmor's restriction lets the namespace be made, and denies the capabilities in it.
int use_user_namespace() { return ::unshare(CLONE_NEWUSER) < 0 ? -1 : ::unshare(CLONE_NEWNS); }

}  // namespace

Check judge_release(std::string_view release) {
  std::string_view rest = release;
  const auto major = parse_integer<int>(take_until(rest, '.'));
  const auto minor = parse_integer<int>(rest.substr(0, rest.find_first_not_of("0123456789")));
  Check check{"kernel", Health::kOk, cordon::format("Linux {}", release)};
  if (std::pair(major.value_or(0), minor.value_or(0)) >= std::pair(5, 12)) return check;
  return {check.name, Health::kFailed, check.detail, "boot Linux 5.12 or later"};
}

Check judge_user_namespaces(const UserNamespaces& facts) {
  Check check{"user-namespaces", facts.needed ? Health::kFailed : Health::kWarning};
  if (facts.apparmor_restricts && (facts.error != 0 || !facts.needed)) {
    check.detail = "AppArmor restricts them for users other than root (kernel.apparmor_restrict_unprivileged_userns)";
    check.remedy = std::string(launch::kAppArmorRemedy);
  } else if (facts.error != 0) {
    check.detail = cordon::format("one cannot be made: {}", describe_errno(facts.error));
    check.remedy = "set user.max_user_namespaces above 0 and, where it exists, kernel.unprivileged_userns_clone to 1";
  } else {
    return {check.name, Health::kOk, "one can be made and used"};
  }
  return check;
}

std::vector<Check> check_kernel() {
  utsname system{};
  ::uname(&system);
  const auto restriction = sys::read_file(sys::kCwd, "/proc/sys/kernel/apparmor_restrict_unprivileged_userns");
  const UserNamespaces user{.error = error_in_child(use_user_namespace),
                            .apparmor_restricts = restriction && trim(*restriction) == "1",
                            .needed = !sys::has_capability(CAP_SYS_ADMIN)};
  std::vector checks{judge_release(&system.release[0]), check_system_calls(), check_seccomp(),
                     check_checkpoint_restore(), judge_user_namespaces(user)};
  if (user.needed && user.error != 0) return checks;  // the other namespaces would only repeat that
  checks.push_back(feature("namespaces", error_in_child(enter_namespaces), "mount, pid, network, ipc, uts, cgroup",
                           "set each user.max_*_namespaces above 0"));
  return checks;
}

}  // namespace cordon::selftest
