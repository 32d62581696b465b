#include <linux/mount.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "spec/fields.h"
#include "spec/parse.h"

namespace cordon::spec {
namespace {

// Older headers lack MOUNT_ATTR_NOSYMFOLLOW.
constexpr uint64_t kNoSymlinks = 0x00200000;
// Not a mount attribute. It lets propagation share the table: set means private.
constexpr uint64_t kPrivate = uint64_t{1} << 63;
// Clearing one of these asks for more than Cordon gives.
constexpr std::array<uint64_t, 3> kAlwaysSet{MOUNT_ATTR_NOSUID, MOUNT_ATTR_NODEV, kPrivate};

struct Switch {
  std::string_view name;  // each has a recursive twin, with an "r" in front
  uint64_t set = 0;
  uint64_t clear = 0;
};

constexpr Switch kSwitches[] = {
    {"ro", MOUNT_ATTR_RDONLY, 0},
    {"rw", 0, MOUNT_ATTR_RDONLY},
    {"nosuid", MOUNT_ATTR_NOSUID, 0},
    {"suid", 0, MOUNT_ATTR_NOSUID},
    {"nodev", MOUNT_ATTR_NODEV, 0},
    {"dev", 0, MOUNT_ATTR_NODEV},
    {"noexec", MOUNT_ATTR_NOEXEC, 0},
    {"exec", 0, MOUNT_ATTR_NOEXEC},
    {"nosymfollow", kNoSymlinks, 0},
    {"symfollow", 0, kNoSymlinks},
    {"nodiratime", MOUNT_ATTR_NODIRATIME, 0},
    {"diratime", 0, MOUNT_ATTR_NODIRATIME},
    {"noatime", MOUNT_ATTR_NOATIME, MOUNT_ATTR__ATIME},
    {"atime", 0, MOUNT_ATTR_NOATIME},
    {"strictatime", MOUNT_ATTR_STRICTATIME, MOUNT_ATTR__ATIME},
    {"nostrictatime", 0, MOUNT_ATTR_STRICTATIME},
    {"relatime", 0, MOUNT_ATTR__ATIME},
    {"norelatime", 0, 0},
    {"private", kPrivate, 0},
    {"unbindable", kPrivate, 0},
    {"shared", 0, kPrivate},
    {"slave", 0, kPrivate},
};

constexpr std::string_view kModes = "bind rbind idmap ridmap tmpcopyup notmpcopyup";

// Tuning that changes no result, words for mount(8) alone, and words that an engine has already acted on.
constexpr std::string_view kIgnored =
    "async sync dirsync iversion noiversion lazytime nolazytime loud silent mand nomand remount "
    "defaults auto noauto nofail _netdev "
    "z Z U copy nocopy cached consistent delegated";

bool is_ignored(std::string_view option) {
  for (std::string_view rest = kIgnored; !rest.empty();) {
    if (take_until(rest, ' ') == option) return true;
  }
  return option.empty();
}

class OptionSorter {
 public:
  void add(std::string_view option) {
    if (!add_switch(option) && !add_mode(option) && !is_ignored(option)) add_setting(option);
  }

  MountOptions finish() {
    options_.attributes &= ~kPrivate;
    for (const std::string_view option : loosening_) {
      if (!option.empty()) options_.loosening.emplace_back(option);
    }
    return std::move(options_);
  }

 private:
  bool add_switch(std::string_view option) {
    for (const Switch& entry : kSwitches) {
      const bool recursive = option.starts_with('r') && option.substr(1) == entry.name;
      if (!recursive && option != entry.name) continue;
      if (recursive) recursive_ = ((recursive_ & ~entry.clear) | entry.set) & ~uint64_t{MOUNT_ATTR__ATIME};
      options_.attributes = (options_.attributes & ~entry.clear) | entry.set | recursive_;
      for (size_t i = 0; i < kAlwaysSet.size(); ++i) {
        if (entry.set == kAlwaysSet[i]) loosening_[i] = {};
        if (entry.clear == kAlwaysSet[i]) loosening_[i] = option;
      }
      return true;
    }
    return false;
  }

  bool add_mode(std::string_view option) {
    if (option == "bind" || option == "rbind") {
      options_.bind = true;
      options_.recursive |= option == "rbind";
    } else if (option == "idmap" || option == "ridmap") {
      options_.id_map = option == "idmap" ? MountOptions::IdMap::kTop : MountOptions::IdMap::kAll;
    } else if (option == "tmpcopyup" || option == "notmpcopyup") {
      options_.copy_up = option == "tmpcopyup";
    } else {
      return false;
    }
    return true;
  }

  // Never split at a comma, so that one option cannot smuggle in another.
  void add_setting(std::string_view option) {
    const std::string_view key = take_until(option, '=');
    // The quotes of context="a,b" are for mount(2)'s comma-separated text, and are no part of the value.
    if (option.size() >= 2 && option.starts_with('"') && option.ends_with('"')) {
      option = option.substr(1, option.size() - 2);
    }
    const auto [position, is_new] = positions_.emplace(key, options_.settings.size());
    if (is_new) options_.settings.push_back({.key = std::string(key)});
    options_.settings[position->second].value = option;
  }

  MountOptions options_;
  uint64_t recursive_ = 0;
  std::array<std::string_view, kAlwaysSet.size()> loosening_;
  std::map<std::string_view, size_t> positions_;  // in options_.settings
};

}  // namespace

MountOptions read_mount_options(json::Value value) {
  OptionSorter sorter;
  for (const json::Value option : value.elements()) sorter.add(option.as<std::string_view>());
  return sorter.finish();
}

std::vector<std::string> known_mount_options() {
  Strings names;
  for (const Switch& entry : kSwitches) {
    names.emplace_back(entry.name);
    names.push_back("r" + names.back());
  }
  for (std::string_view words : {kModes, kIgnored}) {
    while (!words.empty()) names.emplace_back(take_until(words, ' '));
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace cordon::spec
