#pragma once

#include <string_view>

#include "harden/container.h"
#include "launch/new_root.h"

namespace cordon::launch {

// One tmpfs, of which the workload sees only the folders that are mounted for it.
class ScratchSpace {
 public:
  // Attaches it at `stage`, which is outside the new root and so is left behind.
  static Result<ScratchSpace> make(const harden::FileSystem& file_system, sys::BorrowedFd stage);

  Result<sys::Fd> new_folder(mode_t mode);
  Result<sys::Fd> new_file(std::string_view content);

  // `image` is the image's own folder at the destination, if it has one.
  Result<> mount(NewRoot& root, const harden::Scratch& scratch, sys::BorrowedFd image);
  Result<> mount(NewRoot& root, const harden::Tmpfs& tmpfs, sys::BorrowedFd image);

 private:
  explicit ScratchSpace(sys::Fd top) : top_(std::move(top)) {}

  sys::Fd top_;
  unsigned names_used_ = 0;
};

}  // namespace cordon::launch
