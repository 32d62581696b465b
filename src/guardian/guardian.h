#pragma once

#include <sys/types.h>

#include <array>
#include <optional>
#include <string_view>

#include "base/units.h"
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

// All that the guardian knows and holds. None of the descriptors is a folder.
struct Charge {
  pid_t workload = 0;
  std::optional<Duration> deadline;  // absent only for a Pod's sandbox
  bool ends_with_caller = false;

  sys::BorrowedFd caller;   // one message commits the container; its end without one abandons it
  sys::BorrowedFd gate;     // a byte starts the workload
  sys::BorrowedFd link;     // non-blocking; releases the workload, which answers only if it cannot run its command
  sys::BorrowedFd signals;  // a non-blocking signalfd of every signal
  sys::BorrowedFd timer;    // a timerfd on the boot clock
  sys::BorrowedFd record;   // holds the report::RunRecord
  sys::BorrowedFd notices;  // the container's stderr or terminal
  sys::BorrowedFd memory_event, oom_counter, cpu_quota;  // as in cgroup::Watch
  bool memory_event_is_eventfd = false;

  ShortText no_quota;
  ShortText deadline_notice;
  ShortText memory_notice;
};

// Pid 1's whole life after the set-up. It allocates nothing, and its exit ends the pid namespace.
[[noreturn]] void guard(const Charge& charge);

}  // namespace cordon::guardian
