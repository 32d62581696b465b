#pragma once

#include <pthread.h>

#include <optional>

#include "sys/fd.h"

namespace cordon::launch {

// The workload's network namespace. It is the slowest thing to make, so a thread makes it while the config is read.
class PrivateNetwork {
 public:
  PrivateNetwork();
  PrivateNetwork(const PrivateNetwork&) = delete;
  ~PrivateNetwork();

  // Waits for the thread, so that the caller may fork.
  Result<sys::Fd> take();

 private:
  std::optional<pthread_t> thread_;
  Result<sys::Fd> made_;
};

// Moves the calling thread into a new network namespace with loopback up.
Result<> enter_new_network();

Result<> expect_only_loopback();

}  // namespace cordon::launch
