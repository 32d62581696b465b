#pragma once

#include <sys/types.h>

#include <compare>
#include <cstdint>

namespace cordon {

// Tells a file from one that later took its name.
struct InodeId {
  uint64_t device = 0;
  uint64_t inode = 0;
  auto operator<=>(const InodeId&) const = default;
};

// Tells a process from one that later took its pid, within one boot.
struct ProcessId {
  int64_t pid = 0;
  uint64_t start_time = 0;  // field 22 of /proc/PID/stat
  bool operator==(const ProcessId&) const = default;
};

// One line of a uid_map or gid_map.
struct IdRange {
  uint32_t inside = 0;
  uint32_t outside = 0;
  uint32_t count = 0;
  bool operator==(const IdRange&) const = default;
};

}  // namespace cordon
