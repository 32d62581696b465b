#pragma once

#include <map>
#include <set>
#include <string>

#include "sys/mount.h"

namespace cordon::launch {

// What each mount was meant to be, to compare with the kernel's table. A mount that is not entered must be read-only,
// nosuid and nodev.
class MountLedger {
 public:
  static constexpr uint64_t kStrictest = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;

  // With Depth::kAll the attributes hold for the mounts under it too, unless they are entered themselves.
  void enter(uint64_t mount_id, uint64_t attributes, sys::Depth depth = sys::Depth::kTop);

  // Such are Cordon's own file systems.
  [[nodiscard]] bool is_entered_alone(uint64_t mount_id) const;

  // Around the hooks: what was under the root must be unchanged, and what is new gets no allowance from its parent.
  // The copies of the host's mounts beside it may vanish at any time.
  Result<> remember(std::string_view table, uint64_t root_id);
  Result<> expect_unchanged(std::string_view table);

  [[nodiscard]] Result<> verify(std::string_view table) const;

 private:
  struct Entry {
    uint64_t attributes = kStrictest;
    sys::Depth depth = sys::Depth::kTop;
  };

  std::map<uint64_t, Entry> entries_;
  std::map<uint64_t, std::string> remembered_;
};

}  // namespace cordon::launch
