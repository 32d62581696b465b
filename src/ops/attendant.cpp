#include "ops/attendant.h"

#include <sys/signalfd.h>
#include <sys/socket.h>

#include <algorithm>

namespace cordon::ops {
namespace {

enum Wait : size_t { kGuardian, kSignals, kStops, kTerminal };

bool stops_a_job(int signal) { return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU; }

sigset_t set_of(int signal) {
  sigset_t set{};
  ::sigaddset(&set, signal);
  return set;
}

}  // namespace

Result<> Attendant::hold_signals() {
  sigset_t held{};
  ::sigfillset(&held);
  for (const int own : {SIGCHLD, SIGPIPE}) ::sigdelset(&held, own);
  TRY(sys::check(::sigprocmask(SIG_BLOCK, &held, nullptr), "hold signals"));
  TRY_ASSIGN(signals_, sys::check_fd(::signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK), "watch signals"));
  return {};
}

void Attendant::meet(launch::Launched& launched, sys::Fd master) {
  launched_ = &launched;
  stops_ = launched.channel();
  has_ended_ = gave_terminal_ = waits_for_terminal_ = false;
  if (master) terminal_.emplace(std::move(master), invocation_);
  offer_keyboard();
}

// A guardian that has ended needs no order.
void Attendant::send(Order order) const { ::send(launched_->channel().get(), &order, sizeof order, MSG_NOSIGNAL); }

// Until then the command is a background job on its terminal, so it stops as soon as it wants the keyboard.
void Attendant::offer_keyboard() {
  if (!terminal_ || !terminal_->claim_keyboard() || std::exchange(gave_terminal_, true)) return;
  send({Order::Kind::kGiveTerminal});
  if (std::exchange(waits_for_terminal_, false)) send({Order::Kind::kSignalJob, SIGCONT});
}

Attendant::Received Attendant::take_signal() {
  signalfd_siginfo info{};
  if (::read(signals_.get(), &info, sizeof info) != sizeof info) return {};
  const auto signal = static_cast<int>(info.ssi_signo);
  const bool is_ignored = std::ranges::count(invocation_.ignored_signals, signal) != 0;
  if (guardian::asks_to_end(signal) && !is_ignored) request_to_end_ = signal;
  return {signal, info.ssi_code == SI_KERNEL, is_ignored};
}

void Attendant::pass_on(Received received) {
  const auto signal = static_cast<uint8_t>(received.signal);
  if (signal == SIGWINCH && terminal_) {
    if (const auto size = own_terminal_size()) terminal_->relay().resize(*size);
    if (gave_terminal_ && invocation_.has_controlling_terminal) return;  // its own terminal tells it
  }
  if (stops_a_job(signal)) {
    send({Order::Kind::kSignalJob, signal});
    suspend(signal, false);
  } else if (signal == SIGCONT) {
    resume();
  } else if (received.is_ignored) {
    std::ignore = sys::send_signal(launched_->guardian().pidfd, signal);  // forwarded, and starts no grace
  } else if (signal != 0) {
    send({received.is_from_terminal ? Order::Kind::kSignalJob : Order::Kind::kSignalCommand, signal});
    // A stopped process would keep the signal waiting.
    if (waits_for_terminal_ && guardian::asks_to_end(signal)) send({Order::Kind::kSignalJob, SIGCONT});
  }
}

// The workload decides when it stops, so that must not stop a script or a harness that called us.
void Attendant::hear_of_stop() {
  uint8_t signal = 0;
  if (::recv(stops_.get(), &signal, 1, MSG_DONTWAIT) != 1) {
    if (errno != EAGAIN) stops_ = {};
    return;
  }
  if (!terminal_) return;
  const bool is_own_job = ::getpgrp() == ::getpid();
  if (signal == SIGTTIN || signal == SIGTTOU) {
    waits_for_terminal_ = !gave_terminal_;
    terminal_->want_keyboard();
    if (is_own_job && terminal_->is_background()) stop_self(signal, false);
    if (gave_terminal_) send({Order::Kind::kSignalJob, SIGCONT});
  } else if (const bool was_typed = terminal_->swallowed(VSUSP); was_typed || is_own_job) {
    suspend(SIGTSTP, was_typed);
  } else if (signal == SIGTSTP) {
    resume();
  }
}

// The kernel ignores these signals where no shell could continue us.
void Attendant::stop_self(int signal, bool whole_group) const {
  const sigset_t stop = set_of(signal);
  ::kill(whole_group ? 0 : ::getpid(), signal);
  ::sigprocmask(SIG_UNBLOCK, &stop, nullptr);
  ::sigprocmask(SIG_BLOCK, &stop, nullptr);
  const sigset_t continued = set_of(SIGCONT);
  const timespec no_time{};
  ::sigtimedwait(&continued, nullptr, &no_time);
}

void Attendant::suspend(int signal, bool whole_group) {
  if (terminal_) {
    terminal_->flush_output();
    terminal_->release_keyboard();
  }
  stop_self(signal, whole_group);
  resume();
}

void Attendant::resume() {
  for (char stale = 0; ::recv(stops_.get(), &stale, 1, MSG_DONTWAIT) == 1;) continue;
  if (terminal_) {
    terminal_->release_keyboard();  // a shell may have reset the terminal while we were stopped
    if (const auto size = own_terminal_size()) terminal_->relay().resize(*size);
  }
  offer_keyboard();
  send({Order::Kind::kSignalJob, SIGCONT});
}

Result<> Attendant::turn(bool command_runs) {
  std::array<pollfd, kTerminal + SharedTerminal::kWaits> waits{
      {{command_runs ? launched_->guardian().pidfd.get() : -1, POLLIN},
       {signals_.get(), POLLIN},
       {command_runs ? stops_.get() : -1, POLLIN}}};
  const auto terminal_waits = std::span(waits).subspan<kTerminal>();
  const int timeout = terminal_ ? terminal_->prepare(terminal_waits) : -1;
  const nfds_t count = terminal_ ? waits.size() : size_t{kTerminal};
  TRY(sys::check(sys::retry_interrupted([&] { return ::poll(waits.data(), count, timeout); }), "wait for the command"));
  if (terminal_) terminal_->transfer(terminal_waits);
  if (waits[kSignals].revents != 0) {
    const Received received = take_signal();
    if (command_runs) pass_on(received);
    // With nobody left to pass it to, a request to end stops the wait for a slow reader.
    if (!command_runs && guardian::asks_to_end(received.signal)) terminal_.reset();
  }
  if (!command_runs) return {};
  has_ended_ = waits[kGuardian].revents != 0;
  if (waits[kStops].revents != 0 && !has_ended_) hear_of_stop();
  offer_keyboard();
  return {};
}

Result<int> Attendant::wait() {
  while (!has_ended_) TRY(turn(true));
  TRY_ASSIGN(const int status, sys::wait_for_exit(launched_->guardian().pid));
  verdict_ = launched_->watchdog().dismiss();
  if (terminal_) terminal_->relay().begin_draining();
  while (terminal_ && !terminal_->relay().is_drained()) TRY(turn(false));
  const bool was_interrupted = terminal_ && status == 128 + SIGINT && terminal_->swallowed(VINTR);
  part();
  if (was_interrupted) ::kill(0, SIGINT);  // as our terminal would have, so that a calling script ends too
  return status;
}

Result<> Attendant::rest(Duration time) {
  const int64_t end = sys::time_since_boot().nanoseconds + time.nanoseconds;
  while (!request_to_end_) {
    const Duration left{std::max<int64_t>(end - sys::time_since_boot().nanoseconds, 0)};
    TRY_ASSIGN(const bool has_signal, sys::wait_readable(signals_, left));
    if (!has_signal) break;
    if (const int signal = take_signal().signal; stops_a_job(signal)) stop_self(signal, false);
  }
  return {};
}

}  // namespace cordon::ops
