#include "ops/foreground.h"

#include <sys/signalfd.h>

#include <array>

#include "ops/terminal.h"

namespace cordon::ops {
namespace {

enum Wait : size_t { kChild, kSignals, kRelay };

using Waits = std::array<pollfd, kRelay + TerminalRelay::kWaits>;

// Waits once, and serves the relay.
Result<> turn(Waits& waits, std::optional<TerminalRelay>& relay) {
  const auto relay_waits = std::span(waits).subspan<kRelay>();
  const int timeout = relay ? relay->prepare(relay_waits) : -1;
  const nfds_t count = relay ? waits.size() : size_t{kRelay};
  TRY(sys::check(sys::retry_interrupted([&] { return ::poll(waits.data(), count, timeout); }), "wait for the process"));
  if (relay) relay->transfer(relay_waits);
  return {};
}

// 0 when there is none.
int take_signal(const pollfd& wait) {
  signalfd_siginfo info{};
  if (wait.revents == 0 || ::read(wait.fd, &info, sizeof info) != sizeof info) return 0;
  return static_cast<int>(info.ssi_signo);
}

// With nobody left to forward it to, a request to end stops the wait for a slow reader.
Result<> drain(Waits& waits, std::optional<TerminalRelay>& relay) {
  waits[kChild].fd = -1;
  relay->begin_draining();
  while (!relay->is_drained()) {
    TRY(turn(waits, relay));
    const int signal = take_signal(waits[kSignals]);
    if (signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT) break;
  }
  return {};
}

}  // namespace

Foreground::Foreground() {
  ::sigfillset(&held_);
  // These concern this process alone.
  for (const int signal : {SIGCHLD, SIGPIPE, SIGTTIN, SIGTTOU}) ::sigdelset(&held_, signal);
  ::sigprocmask(SIG_BLOCK, &held_, &previous_);
}

Foreground::~Foreground() {
  // A signal that comes too late for the process must not replace its status with ours, up to our own exit.
  if (has_status_) return;
  const timespec no_time{};
  while (::sigtimedwait(&held_, nullptr, &no_time) > 0) continue;
  ::sigprocmask(SIG_SETMASK, &previous_, nullptr);
}

Result<int> Foreground::wait(const sys::Child& child, sys::Fd master, const std::function<void(int)>& forward) {
  TRY_ASSIGN(const sys::Fd signals, sys::check_fd(::signalfd(-1, &held_, SFD_CLOEXEC | SFD_NONBLOCK), "watch signals"));
  std::optional<TerminalRelay> relay;
  if (master) relay.emplace(std::move(master), sys::BorrowedFd(STDIN_FILENO), sys::BorrowedFd(STDOUT_FILENO));

  Waits waits{{{child.pidfd.get(), POLLIN}, {signals.get(), POLLIN}}};
  while (waits[kChild].revents == 0) {
    TRY(turn(waits, relay));
    const int signal = take_signal(waits[kSignals]);
    if (signal == SIGWINCH && relay) {
      if (const auto size = own_terminal_size()) relay->resize(*size);
    } else if (signal != 0) {
      forward(signal);
    }
  }
  // First, as a pid namespace cannot end while one of its processes is unreaped.
  auto status = sys::wait_for_exit(child.pid);
  if (relay) TRY(drain(waits, relay));
  has_status_ = status.has_value();
  return status;
}

}  // namespace cordon::ops
