#include "guardian/guardian.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstddef>

#include "guardian/oom_watch.h"
#include "report/run_record.h"
#include "sys/process.h"

namespace cordon::guardian {
namespace {

using report::Ending;

constexpr std::string_view kOutOfMemoryNotice =
    "cordon: the kernel killed a process, as the host or a parent cgroup ran out of memory\n";

// The workload is dead by then, so this delays only the exit status.
constexpr Duration kNoticePatience = milliseconds(100);

// Cgroup v2 announces a kill up to 10 ms late, and systemd removes a scope as soon as it is empty. An engine that
// finds no counter to read does not report OOMKilled.
constexpr Duration kTimeToReadCounter = milliseconds(200);

class Guardian {
 public:
  explicit Guardian(const Charge& charge) : charge_(charge), oom_(charge) {
    watched_[kTimer] = {charge.timer.get(), POLLIN};
    watched_[kMemory] = {charge.memory_event.get(), charge.memory_event_is_eventfd ? short{POLLIN} : short{POLLPRI}};
    watched_[kSignals] = {charge.signals.get(), POLLIN};
    watched_[kCaller] = {charge.caller.get(), POLLIN};
    watched_[kGate] = {-1, POLLIN};
  }

  // Each turn does a bounded amount of work, so no flood of signals or orphans can hold off the timer.
  [[noreturn]] void run() {
    while (true) {
      const std::optional<Duration> wait = longest_wait();
      const timespec pause = sys::to_timespec(wait.value_or(Duration{}));
      if (::ppoll(watched_.data(), watched_.size(), wait ? &pause : nullptr, nullptr) < 0) {
        if (errno != EINTR) finish(Ending::kFailed, report::kStatusFailure);
        continue;
      }
      if (is_ready(kTimer)) hear_timer();
      if (is_ready(kMemory) && !oom_.hear_alarm()) finish(Ending::kFailed, report::kStatusFailure);
      if ((is_ready(kMemory) || oom_.next_check()) && oom_.check())
        finish(Ending::kMemoryLimit, report::kStatusMemoryLimit);
      if (is_ready(kSignals)) take_signals();
      if (more_to_reap_) reap();
      if (is_ready(kCaller)) hear_caller();  // first, so that the workload can start in the foreground
      if (is_ready(kGate)) start();
    }
  }

 private:
  enum Slot { kTimer, kMemory, kSignals, kCaller, kGate, kSlots };

  [[nodiscard]] bool is_ready(Slot slot) const { return watched_[slot].revents != 0; }

  [[nodiscard]] std::optional<Duration> longest_wait() const {
    if (more_to_reap_) return Duration{};
    return oom_.next_check();
  }

  void stop_watching(Slot slot) { ::close(std::exchange(watched_[slot].fd, -1)); }

  static bool read_byte(sys::BorrowedFd fd) {
    char byte = 0;
    return ::read(fd.get(), &byte, 1) == 1;
  }

  static bool write_text(sys::BorrowedFd fd, std::string_view text) {
    return ::write(fd.get(), text.data(), text.size()) >= 0;
  }

  void hear_caller() {
    Order order;
    const ssize_t size = ::read(charge_.caller.get(), &order, sizeof order);
    if (size <= 0) finish(Ending::kFailed, report::kStatusFailure);
    if (size == sizeof order) return obey(order);
    watched_[kGate].fd = charge_.gate.get();
    if (!charge_.ends_with_caller) stop_watching(kCaller);
  }

  void obey(Order order) {
    if (order.kind == Order::Kind::kGiveTerminal) {
      ::ioctl(charge_.terminal.get(), TIOCSPGRP, &charge_.workload);
      return;
    }
    signal_workload(order.signal, order.kind == Order::Kind::kSignalJob);
    if (!charge_.grace.after_signal || !asks_to_end(order.signal)) return;
    kill_at_ = std::min(kill_at_, sys::time_since_boot().nanoseconds + charge_.grace.after_signal->nanoseconds);
    if (progress_.started_at != 0) set_timer();
  }

  void signal_workload(int signal, bool whole_job) const {
    const pid_t target = whole_job ? -charge_.workload : charge_.workload;
    ::kill(command_status_ ? -1 : target, signal);
  }

  [[nodiscard]] int64_t next_expiry() const {
    return std::min(kill_at_, progress_.deadline_at + (is_overdue_ ? charge_.grace.after_deadline.nanoseconds : 0));
  }

  void set_timer() {
    const itimerspec expiry{.it_value = sys::to_timespec({next_expiry()})};
    if (::timerfd_settime(charge_.timer.get(), TFD_TIMER_ABSTIME, &expiry, nullptr) < 0) {
      finish(Ending::kFailed, report::kStatusFailure);
    }
  }

  void hear_timer() {
    const int64_t now = sys::time_since_boot().nanoseconds;
    is_overdue_ = now >= progress_.deadline_at;
    if (now >= next_expiry()) finish(Ending::kSignaled, 128 + SIGKILL);
    ::kill(-1, SIGTERM);
    ::kill(-1, SIGCONT);
    set_timer();
  }

  void start() {
    if (!read_byte(charge_.gate)) finish(Ending::kFailed, report::kStatusFailure);
    stop_watching(kGate);
    progress_.started_at = sys::time_since_boot().nanoseconds;
    if (charge_.deadline) {
      progress_.deadline_at = progress_.started_at + charge_.deadline->nanoseconds;
      set_timer();
    }
    // `resume` relies on the stored deadline, so nothing runs without it.
    if (!store_progress()) finish(Ending::kFailed, report::kStatusFailure);
    // If the workload has died, its SIGCHLD tells.
    if (!write_text(charge_.link, "s") && errno != EPIPE && errno != ECONNRESET)
      finish(Ending::kFailed, report::kStatusFailure);
  }

  void take_signals() {
    std::array<signalfd_siginfo, 8> signals{};
    const ssize_t size = ::read(charge_.signals.get(), signals.data(), sizeof signals);
    for (ssize_t i = 0; i < size / static_cast<ssize_t>(sizeof signals[0]); ++i) {
      const auto signal = static_cast<int>(signals[i].ssi_signo);
      if (signal == SIGCHLD) {
        more_to_reap_ = true;
      } else {
        signal_workload(signal, false);
      }
    }
  }

  void reap() {
    constexpr int kBatch = 32;
    for (int i = 0; i < kBatch && more_to_reap_; ++i) {
      int status = 0;
      const pid_t pid = ::wait4(-1, &status, WNOHANG | __WALL | (charge_.reports_stops ? WUNTRACED : 0), nullptr);
      more_to_reap_ = pid > 0;
      if (pid == charge_.workload && !command_status_) hear_of_command(status);
      if (command_status_ && (pid < 0 || !(charge_.waits_for_descendants || is_overdue_))) {
        finish(ending_of(*command_status_), sys::exit_status_of(*command_status_));
      }
    }
  }

  // A workload that called PTRACE_TRACEME reports its stops unasked.
  void hear_of_command(int wait_status) {
    if (!WIFSTOPPED(wait_status)) {
      command_status_ = wait_status;
    } else if (charge_.reports_stops) {
      const auto signal = static_cast<char>(WSTOPSIG(wait_status));
      write_text(charge_.caller, {&signal, 1});
    }
  }

  [[nodiscard]] Ending ending_of(int wait_status) const {
    if (progress_.started_at == 0 || read_byte(charge_.link)) return Ending::kNotStarted;
    return WIFSIGNALED(wait_status) ? Ending::kSignaled : Ending::kExited;
  }

  bool store_progress() {
    return ::pwrite(charge_.record.get(), &progress_, sizeof progress_, offsetof(report::RunRecord, progress)) ==
           sizeof progress_;
  }

  [[nodiscard]] ShortText memory_notice() const {
    std::array<char, report::kMemoryNoticeSize + 1> updated{};
    const ssize_t size =
        ::pread(charge_.record.get(), updated.data(), report::kMemoryNoticeSize, report::kMemoryNoticeOffset);
    return size > 0 && updated.front() != '\0' ? ShortText(updated.data()) : charge_.memory_notice;
  }

  void print(const ShortText& notice) const {
    const int fd = charge_.notices.get();
    pollfd room{fd, POLLOUT};
    const timespec patience = sys::to_timespec(kNoticePatience);
    if (::ppoll(&room, 1, &patience, nullptr) <= 0) return;
    // The flags are shared with whoever gave us the descriptor, so they are put back.
    const int flags = ::fcntl(fd, F_GETFL);
    if (flags < 0 || ::fcntl(fd, F_SETFL, flags | O_NONBLOCK) < 0) return;
    write_text(charge_.notices, notice.view());
    ::fcntl(fd, F_SETFL, flags);
  }

  [[noreturn]] void finish(Ending ending, int status) {
    // The quota would otherwise throttle the killed processes' exits.
    if (::kill(-1, SIGKILL) == 0) write_text(charge_.cpu_quota, charge_.no_quota.view());
    // The timekeeper may have struck since the last poll.
    if (progress_.deadline_at != 0 && sys::time_since_boot().nanoseconds >= progress_.deadline_at) {
      ending = Ending::kDeadline;
      status = report::kStatusDeadline;
    }
    const bool out_of_memory = oom_.has_killed();
    if (out_of_memory) {
      if (charge_.memory_limit) write_text(charge_.memory_limit, charge_.no_quota.view());
      ending = oom_.own_limit_was_reached() ? Ending::kMemoryLimit : Ending::kOutOfMemory;
      status = report::kStatusMemoryLimit;
    }
    progress_.ended_at = sys::time_since_boot().nanoseconds;
    progress_.ending = ending;
    progress_.status = status;
    store_progress();
    copy_totals(charge_.totals, charge_.record);
    if (progress_.ending == Ending::kMemoryLimit) print(memory_notice());
    const bool is_quiet = charge_.memory_notice.view().empty();
    if (progress_.ending == Ending::kOutOfMemory && !is_quiet) print(ShortText(kOutOfMemoryNotice));
    if (progress_.ending == Ending::kDeadline) print(charge_.deadline_notice);
    if (out_of_memory && !charge_.memory_event_is_eventfd) {
      const timespec pause = sys::to_timespec(kTimeToReadCounter);
      ::ppoll(nullptr, 0, &pause, nullptr);
    }
    ::_exit(progress_.status);
  }

  const Charge& charge_;
  OomWatch oom_;
  std::array<pollfd, kSlots> watched_{};
  report::Progress progress_;
  std::optional<int> command_status_;  // as wait4 gave it
  int64_t kill_at_ = INT64_MAX;        // the end of the grace after a signal
  bool is_overdue_ = false;
  bool more_to_reap_ = false;
};

}  // namespace

void guard(const Charge& charge) { Guardian(charge).run(); }

}  // namespace cordon::guardian
