#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "harden/container.h"
#include "launch/kernel_mounts.h"
#include "launch/scratch_space.h"

namespace cordon::launch {

// Detached trees, made by the runtime with the host's privileges.
struct Trees {
  sys::Fd root;                // absent for an empty root
  sys::Fd devpts;              // only when the guardian has opened the terminal
  sys::Fd sysfs;               // only for a workload on the host's network
  std::vector<sys::Fd> binds;  // parallel to spec.mounts
};

// Only the top mount is left writable, and only if it was, so that mount points can be made.
Result<sys::Fd> prepare_root(sys::BorrowedFd image);

// Builds the container's file system in its new mount namespace. The calls come in the order listed.
class RootBuilder {
 public:
  static Result<RootBuilder> begin(const harden::Container& container, Trees& trees, sys::Fd proc);

  [[nodiscard]] sys::BorrowedFd devpts() const { return devices_.devpts; }
  Result<> add_console(sys::BorrowedFd terminal) { return mount_console(root_, devices_, terminal); }
  Result<> add_mounts(std::span<const sys::Fd> binds);
  Result<> add_cgroups(std::span<const cgroup::View> views) { return mount_cgroups(root_, sysfs_, views); }
  Result<> restrict() { return restrict_paths(root_, container_->file_system, *masks_); }

  // `hooks` may change the mounts, but not for the looser.
  Result<> watch_over(const std::function<Result<>()>& hooks);

  // Seals the root, enters it, and reads the result back from the kernel.
  Result<> enter();

 private:
  RootBuilder(const harden::Container& container, NewRoot root, ScratchSpace scratch, sys::Fd proc)
      : container_(&container), root_(std::move(root)), scratch_(std::move(scratch)), proc_(std::move(proc)) {}

  Result<> add_bind(const harden::Bind& bind, sys::BorrowedFd tree);
  Result<> add_link(const spec::Link& link);
  Result<> add_hosts_file();
  [[nodiscard]] Result<std::string> read_mount_table() const;

  const harden::Container* container_;
  NewRoot root_;
  ScratchSpace scratch_;
  sys::Fd proc_;
  sys::Fd sysfs_;
  Devices devices_;
  uint64_t hosts_mount_id_ = 0;
  std::optional<Masks> masks_;
};

}  // namespace cordon::launch
