#pragma once

#include <vector>

#include "sys/fd.h"

namespace cordon::launch {

// Hides files behind the null device and folders behind an empty one, read-only.
class Masks {
 public:
  // Both are attached in this mount namespace.
  Masks(sys::Fd null_device, sys::Fd empty_folder)
      : null_device_(std::move(null_device)), empty_folder_(std::move(empty_folder)) {}

  Result<> cover(sys::BorrowedFd target);

  // The ids of the mounts of the null device, which cannot be nodev.
  [[nodiscard]] const std::vector<uint64_t>& device_mounts() const { return device_mounts_; }

 private:
  sys::Fd null_device_;
  sys::Fd empty_folder_;
  std::vector<uint64_t> device_mounts_;
};

}  // namespace cordon::launch
