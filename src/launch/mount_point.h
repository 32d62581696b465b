#pragma once

#include <string>

#include "sys/fd.h"

namespace cordon::launch {

enum class Shape { kFolder, kFile };

// Opens `path` with links resolved inside `root`, making what is missing one part at a time, as the owner of the
// folder above.
Result<sys::Fd> make_in_root(sys::BorrowedFd root, const std::string& path, Shape shape);

// A folder directly under `parent` that must not be a link: /proc, /dev or /sys.
Result<sys::Fd> make_real_folder(sys::BorrowedFd parent, const std::string& name);

}  // namespace cordon::launch
