#include "launch/mount_ledger.h"

#include <unordered_map>

#include "base/text.h"
#include "sys/mount_table.h"

namespace cordon::launch {
namespace {

constexpr std::pair<uint64_t, std::string_view> kChecked[] = {
    {MOUNT_ATTR_RDONLY, "ro"}, {MOUNT_ATTR_NOSUID, "nosuid"}, {MOUNT_ATTR_NODEV, "nodev"}};

std::string fingerprint(const sys::MountEntry& mount) {
  return cordon::format("{} {} {} {} {}", mount.escaped_point, mount.parent_id, mount.device, mount.escaped_root,
                        mount.options);
}

Failure mismatch(const sys::MountEntry& mount, std::string_view wanted) {
  return fail("the mount on {} is not {}; remove the hook or option that changes it",
              quote(sys::unescape_mount_path(mount.escaped_point)), wanted);
}

}  // namespace

void MountLedger::enter(uint64_t mount_id, uint64_t attributes, sys::Depth depth) {
  entries_[mount_id] = {attributes, depth};
}

Result<> MountLedger::remember(std::string_view table) {
  TRY_ASSIGN(const auto mounts, sys::parse_mount_table(table));
  for (const sys::MountEntry& mount : mounts) remembered_[mount.id] = fingerprint(mount);
  return {};
}

Result<> MountLedger::expect_unchanged(std::string_view table) {
  TRY_ASSIGN(const auto mounts, sys::parse_mount_table(table));
  for (const sys::MountEntry& mount : mounts) {
    const auto before = remembered_.find(mount.id);
    if (before == remembered_.end()) {
      enter(mount.id, kStrictest);
    } else if (before->second == fingerprint(mount)) {
      remembered_.erase(before);
    }
  }
  if (remembered_.empty()) return {};
  std::string_view changed = remembered_.begin()->second;
  return fail("a hook removed or changed the mount on {}; remove that hook",
              quote(sys::unescape_mount_path(take_until(changed, ' '))));
}

Result<> MountLedger::verify(std::string_view table) const {
  TRY_ASSIGN(const auto mounts, sys::parse_mount_table(table));
  if (mounts.empty()) return fail("the mount table is empty");
  std::unordered_map<uint64_t, uint64_t> parents;
  for (const sys::MountEntry& mount : mounts) parents[mount.id] = mount.parent_id;
  const auto required_of = [&](uint64_t mount_id) {
    for (uint64_t id = mount_id;;) {
      if (const auto entry = entries_.find(id); entry != entries_.end()) {
        return id == mount_id || entry->second.depth == sys::Depth::kAll ? entry->second.attributes : kStrictest;
      }
      const auto parent = parents.find(id);
      if (parent == parents.end() || parent->second == id) return kStrictest;
      id = parent->second;
    }
  };
  for (const sys::MountEntry& mount : mounts) {
    if (!mount.propagation.empty()) return mismatch(mount, "private");
    const uint64_t required = required_of(mount.id);
    for (const auto& [attribute, option] : kChecked) {
      if ((required & attribute) != 0 && !sys::has_option(mount.options, option)) return mismatch(mount, option);
    }
  }
  return {};
}

}  // namespace cordon::launch
