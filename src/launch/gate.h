#pragma once

#include "sys/fd.h"

namespace cordon::launch {

// Holds the workload between `create` and `start`.
class Gate {
 public:
  // As two FIFOs in the container's state folder, for a `start` by another process.
  static Result<Gate> make_in(sys::BorrowedFd folder);
  // As pipes, for a `start` by this process.
  static Result<Gate> make_private();
  // Finds the gate of a created container. Fails with ENXIO or ENOENT when it has been started or has ended.
  static Result<Gate> find_in(sys::BorrowedFd folder);

  // Starts the deadline and the workload, and returns once the command has been executed.
  Result<> open();

  // The container's ends. A launch takes them.
  sys::Fd guardian_waits;
  sys::Fd workload_reports;

 private:
  sys::Fd release_;
  sys::Fd outcome_;
};

}  // namespace cordon::launch
