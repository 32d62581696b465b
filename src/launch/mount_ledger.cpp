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

class Ancestry {
 public:
  explicit Ancestry(std::span<const sys::MountEntry> mounts) {
    for (const sys::MountEntry& mount : mounts) parents_[mount.id] = mount.parent_id;
  }

  // The mount itself, or else the first above it, that fits.
  template <class Fits>
  [[nodiscard]] std::optional<uint64_t> nearest(uint64_t id, Fits fits) const {
    while (!fits(id)) {
      const auto parent = parents_.find(id);
      if (parent == parents_.end() || parent->second == id) return std::nullopt;
      id = parent->second;
    }
    return id;
  }

 private:
  std::unordered_map<uint64_t, uint64_t> parents_;
};

Failure mismatch(const sys::MountEntry& mount, std::string_view wanted) {
  return fail("the mount on {} is not {}; remove the hook or option that changes it",
              quote(sys::unescape_mount_path(mount.escaped_point)), wanted);
}

}  // namespace

void MountLedger::enter(uint64_t mount_id, uint64_t attributes, sys::Depth depth) {
  entries_[mount_id] = {attributes, depth};
}

bool MountLedger::is_entered_alone(uint64_t mount_id) const {
  const auto entry = entries_.find(mount_id);
  return entry != entries_.end() && entry->second.depth == sys::Depth::kTop;
}

Result<> MountLedger::remember(std::string_view table, uint64_t root_id) {
  TRY_ASSIGN(const auto mounts, sys::parse_mount_table(table));
  const Ancestry ancestry(mounts);
  for (const sys::MountEntry& mount : mounts) {
    if (ancestry.nearest(mount.id, [&](uint64_t id) { return id == root_id; }))
      remembered_[mount.id] = fingerprint(mount);
  }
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
  const Ancestry ancestry(mounts);
  const auto required_of = [&](uint64_t mount_id) {
    const auto entered = ancestry.nearest(mount_id, [&](uint64_t id) { return entries_.contains(id); });
    if (!entered) return kStrictest;
    const Entry& entry = entries_.at(*entered);
    return *entered == mount_id || entry.depth == sys::Depth::kAll ? entry.attributes : kStrictest;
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
