#pragma once

#include <csignal>
#include <functional>

#include "sys/process.h"

namespace cordon::ops {

// While it exists, signals that would end us are held for the process that we wait for, so we live to clean up.
// Once that process has given its status, they stay held.
class Foreground {
 public:
  Foreground();
  Foreground(const Foreground&) = delete;
  ~Foreground();

  // Passes signals to `forward` until the child ends, and gives its status. With a terminal's master, it also relays
  // that to our stdio, to the last byte.
  Result<int> wait(const sys::Child& child, sys::Fd master, const std::function<void(int signal)>& forward);

 private:
  sigset_t held_{};
  sigset_t previous_{};
  bool has_status_ = false;
};

}  // namespace cordon::ops
