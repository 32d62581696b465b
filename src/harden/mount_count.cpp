#include "harden/mount_count.h"

namespace cordon::harden {

Result<> check_mount_count(const spec::Spec& spec) {
  constexpr size_t kMost = 4096;
  for (const auto& [field, count] : {std::pair{"mounts", spec.mounts.size()},
                                     {"linux.maskedPaths", spec.masked_paths.size()},
                                     {"linux.readonlyPaths", spec.read_only_paths.size()}}) {
    if (count <= kMost) continue;
    return fail("{}: there are {}, and the limit is {}; name a folder that holds several", field, count, kMost);
  }
  return {};
}

}  // namespace cordon::harden
