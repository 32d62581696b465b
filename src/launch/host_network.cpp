#include "launch/host_network.h"

#include <linux/landlock.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>

#include "launch/kernel_mounts.h"

namespace cordon::launch {
namespace {

struct SysfsOrder {
  sys::BorrowedFd network;
  Result<sys::Fd> made;
};

void* make_sysfs(void* argument) {
  auto& order = *static_cast<SysfsOrder*>(argument);
  order.made = sys::check(::setns(order.network.get(), CLONE_NEWNET), "join the private network").and_then(new_sysfs);
  return nullptr;
}

}  // namespace

// In a thread, since there is no way back to the host's network.
Result<sys::Fd> new_sysfs_of(sys::BorrowedFd network) {
  SysfsOrder order{network};
  pthread_t thread{};
  if (const int code = ::pthread_create(&thread, nullptr, make_sysfs, &order); code != 0) {
    return fail_with(code, "start a thread to make /sys");
  }
  ::pthread_join(thread, nullptr);
  return std::move(order.made);
}

Result<> shut_out_abstract_sockets() {
  constexpr long kFirstVersionWithScopes = 6;
  constexpr uint64_t kAbstractSockets = 1;
  if (::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION) < kFirstVersionWithScopes) {
    return {};
  }
  const struct { uint64_t files, network, scopes; } handled{0, 0, kAbstractSockets};
  TRY_ASSIGN(const sys::Fd rules, sys::check_fd(::syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0),
                                                "make a Landlock rule set"));
  return sys::check(::syscall(SYS_landlock_restrict_self, rules.get(), 0), "shut out the host's abstract sockets");
}

}  // namespace cordon::launch
