#pragma once

#include <cstdint>
#include <string>

#include "base/result.h"

// Where Cordon keeps things for the calling user. Root inside a rootless engine's user namespace is that user.
namespace cordon::sys {

Result<bool> is_hosts_user_namespace();

// The inode of our pid namespace, or 0.
uint64_t own_pid_namespace();

// The uid that our effective uid stands for in the parent user namespace.
unsigned outer_uid();
// Fails where that could not be found out, so that all of these would name another user's places.
Result<> expect_outer_uid();

inline bool is_rootless() { return outer_uid() != 0; }

std::string user_runtime_folder();  // $XDG_RUNTIME_DIR, else /run/user/UID
std::string state_folder();         // the default --root: /run/cordon, or cordon in the user's runtime folder
std::string cache_folder();         // /var/cache/cordon, or cordon-cache in the user's runtime folder

}  // namespace cordon::sys
