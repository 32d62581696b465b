#pragma once

#include "cgroup/cgroup.h"
#include "harden/limits.h"
#include "sys/process.h"

namespace cordon::launch {

// Stands in for a cgroup: a process outside the box that samples it, and alarms the guardian as the kernel would.
// If it dies, the guardian ends the workload.
class Watchdog {
 public:
  // Gives the guardian's descriptors. Call it after the guardian has been forked.
  Result<cgroup::Watch> watch();

  // `proc` is the container's procfs. The process ends with the guardian.
  Result<> start(sys::BorrowedFd proc, sys::BorrowedFd guardian, const harden::Limits& limits);

  // Once the guardian has ended. Fails when that was for a cause other than memory that only the watchdog knows.
  Result<> dismiss();

 private:
  sys::Fd alarm_;
  sys::Fd counter_;
  pid_t pid_ = 0;
  uint64_t most_pids_ = 0;
};

}  // namespace cordon::launch
