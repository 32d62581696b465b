#pragma once

#include <csignal>
#include <optional>

#include "guardian/guardian.h"
#include "launch/launch.h"
#include "ops/shared_terminal.h"

namespace cordon::ops {

// Stands between the invoker of `cordon` and each attempt, so that signals and job control work as if it were not
// there. From `hold_signals` until the process ends, no signal ends us ahead of the clean-up.
class Attendant {
 public:
  explicit Attendant(spec::Invocation invocation) : invocation_(std::move(invocation)) {}

  Result<> hold_signals();

  // Just before the command starts. `master` is absent when it has no terminal.
  void meet(launch::Launched& launched, sys::Fd master);
  // Gives the guardian's status.
  Result<int> wait();
  // Call it when an attempt is over, however it went.
  void part() { terminal_.reset(); }

  // Fails when the watchdog ended the attempt for a cause that its status does not tell.
  [[nodiscard]] const Result<>& verdict() const { return verdict_; }

  // Between attempts. It is cut short by a request to end.
  Result<> rest(Duration time);
  [[nodiscard]] std::optional<int> request_to_end() const { return request_to_end_; }

 private:
  using Order = guardian::Order;
  struct Received {
    int signal = 0;
    bool is_from_terminal = false;
    bool is_ignored = false;  // by the invoker, so it asks for nothing, though the command may have a handler
  };

  Received take_signal();
  void pass_on(Received received);
  void hear_of_stop();
  void suspend(int signal, bool whole_group);
  void stop_self(int signal, bool whole_group) const;
  void resume();
  void offer_keyboard();
  void send(Order order) const;
  Result<> turn(bool command_runs);

  spec::Invocation invocation_;
  sys::Fd signals_;
  launch::Launched* launched_ = nullptr;
  sys::BorrowedFd stops_;
  std::optional<SharedTerminal> terminal_;
  std::optional<int> request_to_end_;
  Result<> verdict_;
  bool has_ended_ = false;
  bool gave_terminal_ = false;
  bool waits_for_terminal_ = false;  // the command has stopped for want of it
};

}  // namespace cordon::ops
