#pragma once

#include "base/units.h"

namespace cordon::harden {

// An inode costs a quarter of a page, so a limit on a tmpfs's size alone would let empty files use up the memory.
constexpr uint64_t most_inodes(Bytes size) {
  constexpr uint64_t kBytesPerInode = 4096;
  constexpr uint64_t kSpareInodes = 64;
  return size.count / kBytesPerInode + kSpareInodes;
}

}  // namespace cordon::harden
