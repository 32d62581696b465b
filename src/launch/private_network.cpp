#include "launch/private_network.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <memory>

#include "base/text.h"
#include "sys/cpus.h"
#include "sys/file.h"

namespace cordon::launch {
namespace {

constexpr std::string_view kLoopback = "lo";

void* make_network(void* result) {
  *static_cast<Result<sys::Fd>*>(result) =
      enter_new_network().and_then([] { return sys::open("/proc/thread-self/ns/net", O_RDONLY); });
  return nullptr;
}

}  // namespace

PrivateNetwork::PrivateNetwork() {
  // A descriptor table that grows while a thread shares it waits for an RCU grace period, so it grows now.
  constexpr int kRoomForDescriptors = 1000;
  sys::Fd(::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, kRoomForDescriptors)).reset();
  pthread_t thread{};
  if (const int code = sys::start_thread_elsewhere(thread, make_network, &made_); code != 0) {
    made_ = fail_with(code, "start a thread");
  } else {
    thread_ = thread;
  }
}

PrivateNetwork::~PrivateNetwork() { static_cast<void>(take()); }

Result<sys::Fd> PrivateNetwork::take() {
  if (thread_) ::pthread_join(*std::exchange(thread_, std::nullopt), nullptr);
  return std::move(made_);
}

Result<> enter_new_network() {
  TRY(sys::check(::unshare(CLONE_NEWNET), "make a network namespace"));
  TRY_ASSIGN(const sys::Fd socket, sys::check_fd(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "make a socket"));
  ifreq request{};
  kLoopback.copy(request.ifr_name, IFNAMSIZ - 1);
  request.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING;
  return sys::check(::ioctl(socket.get(), SIOCSIFFLAGS, &request), "bring loopback up");
}

Result<> expect_only_loopback() {
  ifaddrs* first = nullptr;
  TRY(sys::check(::getifaddrs(&first), "list the network interfaces"));
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> list(first, ::freeifaddrs);
  // Tunnel modules put an interface in every namespace. It is down, and only a capability could change that.
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if ((entry->ifa_flags & IFF_UP) != 0 && (entry->ifa_flags & IFF_LOOPBACK) == 0) {
      return fail("the workload's network has the interface {}; remove the hook that adds it", quote(entry->ifa_name));
    }
  }
  return {};
}

}  // namespace cordon::launch
