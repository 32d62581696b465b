#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>
#include <optional>
#include <string_view>

#include "base/units.h"
#include "guardian/totals.h"
#include "spec/invocation.h"
#include "sys/fd.h"

namespace cordon::guardian {

// Text that needs no heap, which the guardian gives up.
class ShortText {
 public:
  ShortText() = default;
  explicit ShortText(std::string_view text) : size_(text.copy(letters_.data(), letters_.size())) {}
  [[nodiscard]] std::string_view view() const { return {letters_.data(), size_}; }

 private:
  std::array<char, 400> letters_{};
  size_t size_ = 0;
};

// What the `cordon` command may send once the container is committed. In return it gets a byte, the signal's number,
// each time that the first process stops.
struct Order {
  enum class Kind : uint8_t {
    kSignalCommand,
    kSignalJob,     // the first process's group, as a terminal would
    kGiveTerminal,  // puts that group in the foreground
  };
  Kind kind = Kind::kSignalCommand;
  uint8_t signal = 0;
};

constexpr bool asks_to_end(int signal) {
  return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT;
}

// All that the guardian knows and holds. None of the descriptors is a folder.
struct Charge {
  pid_t workload = 0;
  std::optional<Duration> deadline;  // absent only for a Pod's sandbox
  bool ends_with_caller = false;
  bool reports_stops = false;
  bool waits_for_descendants = false;
  spec::Grace grace;

  sys::BorrowedFd caller;    // one message commits the container; its end without one abandons it
  sys::BorrowedFd gate;      // a byte starts the workload
  sys::BorrowedFd link;      // non-blocking; releases the workload, which answers only if it cannot run its command
  sys::BorrowedFd signals;   // a non-blocking signalfd of every signal
  sys::BorrowedFd timer;     // a timerfd on the boot clock
  sys::BorrowedFd record;    // holds the report::RunRecord
  sys::BorrowedFd notices;   // the container's stderr or terminal
  sys::BorrowedFd terminal;  // the container's, if it has one
  sys::BorrowedFd memory_event, oom_counter, cpu_quota, memory_limit, parents_memory_event;  // as in cgroup::Watch
  bool memory_event_is_eventfd = false;
  bool shares_memory_limit = false;  // with a parent cgroup, which then fills first
  Totals totals;

  ShortText no_quota;
  ShortText deadline_notice;
  ShortText memory_notice;
};

// Pid 1's whole life after the set-up. It allocates nothing, and its exit ends the pid namespace.
[[noreturn]] void guard(const Charge& charge);

}  // namespace cordon::guardian
