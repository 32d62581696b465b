#pragma once

#include <span>
#include <string>
#include <vector>

#include "launch/mount_ledger.h"
#include "launch/mount_point.h"
#include "sys/mount.h"

namespace cordon::launch {

// The container's root while it is being built, with the account of all that is mounted in it.
class NewRoot {
 public:
  // `tree` is attached in this mount namespace.
  static Result<NewRoot> adopt(sys::Fd tree, std::string mount_label);

  [[nodiscard]] sys::BorrowedFd fd() const { return tree_; }
  [[nodiscard]] MountLedger& ledger() { return ledger_; }

  // A file system that takes the container's SELinux label.
  [[nodiscard]] Result<sys::Fd> new_labelled(const char* type, std::vector<sys::FileSystemOption> options,
                                             uint64_t attributes) const;

  // Makes a mount point for the caller. Wherever links lead, it is not the root, /dev itself, /proc or /sys.
  [[nodiscard]] Result<sys::Fd> mount_point(const std::string& path, Shape shape) const;

  // The path inside the container.
  [[nodiscard]] Result<std::string> path_of(sys::BorrowedFd fd) const;
  [[nodiscard]] Result<bool> lies_on_image(sys::BorrowedFd fd) const;
  [[nodiscard]] Result<bool> lies_on_bind(sys::BorrowedFd fd) const;
  [[nodiscard]] uint64_t mount_id() const { return mount_id_; }

  // Attaches a tree that has `attributes`. If they say read-only, it becomes so at `seal`, after the mount points
  // in it have been made.
  Result<> attach(sys::BorrowedFd tree, sys::BorrowedFd target, uint64_t attributes);
  Result<> attach_read_only_copy(sys::BorrowedFd source, sys::BorrowedFd target, uint64_t attributes);
  Result<> seal();

 private:
  NewRoot() = default;

  sys::Fd tree_;
  uint64_t mount_id_ = 0;
  std::string path_;
  std::string mount_label_;
  MountLedger ledger_;
  std::vector<sys::Fd> to_seal_;
};

}  // namespace cordon::launch
