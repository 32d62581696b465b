#include <linux/mount.h>

#include <algorithm>

#include "base/path.h"
#include "base/text.h"
#include "harden/destinations.h"
#include "harden/environment.h"
#include "harden/inodes.h"
#include "harden/rules.h"

namespace cordon::harden {
namespace {

constexpr uint64_t kAttributes = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;

bool is_covered(const std::vector<Mount>& mounts, std::string_view place) {
  return std::ranges::any_of(mounts, [&](const Mount& mount) { return path::within(place, destination_of(mount)); });
}

bool holds_a_mount(const std::vector<Mount>& mounts, std::string_view place) {
  return std::ranges::any_of(mounts, [&](const Mount& mount) { return path::within(destination_of(mount), place); });
}

void add_under(std::vector<Mount>& mounts, std::string place, Ownership ownership) {
  if (is_covered(mounts, place)) return;
  mounts.emplace(mounts.begin(), Scratch{std::move(place), ownership, true, true, kAttributes});
}

// Its mount point must not be made in a folder of the host's.
std::string place_for_fresh_home(const std::vector<Mount>& mounts) {
  const bool run_is_bound = std::ranges::any_of(mounts, [](const Mount& mount) {
    const std::string& place = destination_of(mount);
    return std::holds_alternative<Bind>(mount) && (place == "/run" || place == "/var/run");
  });
  return run_is_bound ? "/dev/home" : "/run/home";
}

Bytes whole_pages(uint64_t count) {
  constexpr uint64_t kPage = 4096;
  return {std::max(count / kPage * kPage, kPage)};  // to a tmpfs, 0 means no limit
}

void limit_inodes(Tmpfs& tmpfs, Overrides& overrides) {
  const uint64_t most = most_inodes(tmpfs.size);
  for (auto& [key, value] : tmpfs.settings) {
    if (key != "nr_inodes") continue;
    if (const uint64_t asked = parse_integer<uint64_t>(value).value_or(0); asked != 0 && asked <= most) continue;
    overrides.push_back({Clause::kLimits, "mounts." + tmpfs.destination + ".nr_inodes", value, std::to_string(most),
                         "inodes cost memory too"});
    value = std::to_string(most);
  }
}

}  // namespace

std::string add_scratch_space(FileSystem& file_system, const spec::Process& process, const HostFacts& facts) {
  std::vector<Mount>& mounts = file_system.mounts;
  const Ownership own{.uid = process.user.uid, .gid = process.user.gid};
  std::string home = requested_home(process, facts.process);
  const std::string place = facts.resolved_home.value_or(path::clean(home));
  const bool is_callers = is_covered(mounts, place) || is_covered(mounts, path::clean(home));
  const auto fresh = [&](const std::string& at) {
    return Scratch{at, {0755, own.uid, own.gid}, false, true, kAttributes};
  };

  add_under(mounts, "/run", {});
  add_under(mounts, "/var/tmp", {.mode = 01777});
  add_under(mounts, "/tmp", {.mode = 01777});

  if (home.starts_with('/')) {
    if (is_callers) return home;
    if (is_covered(mounts, place)) {  // by default scratch space, in which the user may be unable to make it
      if (!facts.resolved_home && !holds_a_mount(mounts, place)) mounts.emplace_back(fresh(place));
      return home;
    }
    // A HOME that the image lacks still exists when the caller mounts a cache in it.
    if (!is_system_folder(place) && (facts.resolved_home || holds_a_mount(mounts, place))) {
      add_under(mounts, place, own);
      return home;
    }
  }
  home = place_for_fresh_home(mounts);
  if (!holds_a_mount(mounts, home)) mounts.emplace_back(fresh(home));
  return home;
}

void share_memory(FileSystem& file_system, Bytes memory_limit, Overrides& overrides) {
  // Files take at most two thirds of the limit, as their inodes cost memory too.
  const uint64_t third = memory_limit.count / 3;
  std::vector<Tmpfs*> sized;
  for (Mount& mount : file_system.mounts) {
    if (auto* tmpfs = std::get_if<Tmpfs>(&mount)) sized.push_back(tmpfs);
  }
  // Smallest first, so that one greedy mount does not shrink the modest ones.
  const auto wanted = [&](const Tmpfs* tmpfs) { return tmpfs->size == Bytes{} ? third : tmpfs->size.count; };
  std::ranges::stable_sort(sized, {}, wanted);
  uint64_t left = third;
  for (size_t i = 0; i < sized.size(); ++i) {
    Tmpfs& tmpfs = *sized[i];
    const uint64_t share = left / (sized.size() - i);
    if (tmpfs.size.count > share) {
      overrides.push_back({Clause::kLimits, "mounts." + tmpfs.destination, tmpfs.size.text(), whole_pages(share).text(),
                           "mounts with a size share a third of the memory limit"});
    }
    if (tmpfs.size == Bytes{} || tmpfs.size.count > share) tmpfs.size = whole_pages(share);
    limit_inodes(tmpfs, overrides);
    left -= std::min(left, tmpfs.size.count);
  }
  file_system.scratch_size = whole_pages(std::min(memory_limit.count / 2, third + left));
}

}  // namespace cordon::harden
