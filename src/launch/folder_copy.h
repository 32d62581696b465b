#pragma once

#include "sys/fd.h"

// A stand-in for a layer, where the kernel cannot make a good one. No link is followed, and no other mount entered.
namespace cordon::launch {

// At most 16 MiB in 10,000 entries, 64 deep.
bool is_small_enough_to_copy(sys::BorrowedFd folder);

// Folders, files and links, with their owners, modes and times.
Result<> copy_content(sys::BorrowedFd from, sys::BorrowedFd to);

}  // namespace cordon::launch
