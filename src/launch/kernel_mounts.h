#pragma once

#include <span>

#include "cgroup/cgroup.h"
#include "harden/container.h"
#include "launch/masks.h"
#include "launch/new_root.h"

// /proc, /dev and /sys, which are Cordon's own whatever the config lists.
namespace cordon::launch {

// Detached, so that settings can be written before anything could be mounted over them.
Result<sys::Fd> new_proc();
Result<> mount_proc(NewRoot& root, sys::BorrowedFd proc);

struct Devices {
  sys::Fd folder;
  sys::Fd devpts;
  sys::Fd null_device;
};

Result<sys::Fd> new_devpts(const std::string& mount_label);
Result<Devices> mount_dev(NewRoot& root, sys::Fd devpts);
Result<> mount_console(NewRoot& root, const Devices& devices, sys::BorrowedFd terminal);

// sysfs shows the network namespace of whoever makes it.
Result<sys::Fd> new_sysfs();
Result<> mount_sys(NewRoot& root, sys::BorrowedFd sysfs);

// Each view's descriptor is a detached, read-only tree.
Result<> mount_cgroups(NewRoot& root, sys::BorrowedFd sysfs, std::span<const cgroup::View> views);

Result<> restrict_paths(NewRoot& root, const harden::FileSystem& file_system, Masks& masks);

}  // namespace cordon::launch
