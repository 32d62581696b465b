#include "harden/destinations.h"

#include <linux/mount.h>

#include <algorithm>

#include "base/path.h"

namespace cordon::harden {

bool is_system_folder(std::string_view path) {
  constexpr std::string_view kFolders[] = {"/", "/opt", "/usr", "/usr/local", "/usr/share", "/var", "/var/lib"};
  constexpr std::string_view kTrees[] = {"/boot", "/dev", "/etc", "/proc", "/sys"};
  constexpr std::string_view kPrefixes[] = {"/usr/local", "/usr", "/"};
  constexpr std::string_view kProgramTrees[] = {"bin",   "etc",   "games",   "include", "lib",
                                                "lib32", "lib64", "libexec", "libx32",  "sbin"};
  if (std::ranges::count(kFolders, path) != 0) return true;
  if (std::ranges::any_of(kTrees, [&](auto tree) { return path::within(path, tree); })) return true;
  return std::ranges::any_of(kPrefixes, [&](auto prefix) {
    return std::ranges::any_of(kProgramTrees, [&](auto tree) { return path::within(path, path::join(prefix, tree)); });
  });
}

bool is_kernel_stand_in(const spec::Mount& mount) {
  const std::string& place = mount.destination;
  if (!mount.options.bind || place == "/dev" || path::within(place, kSharedMemory)) return false;
  // A user's own -v has no noexec, and is judged by its source like any other.
  const bool like_an_engine = (mount.options.attributes & MOUNT_ATTR_NOEXEC) != 0;
  return like_an_engine && mount.source == place && (path::within(place, "/sys") || path::within(place, "/dev"));
}

const std::string& destination_of(const Mount& mount) {
  return std::visit([](const auto& kind) -> const std::string& { return kind.destination; }, mount);
}

}  // namespace cordon::harden
