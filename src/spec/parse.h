#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "spec/spec.h"

namespace cordon::spec {

inline constexpr std::string_view kOciVersion = "1.3.0";  // the newest whose fields are all known
inline constexpr Bytes kLargestConfig = mebibytes(16);

// Relative paths count from `bundle`, which is absolute.
Result<Spec> parse_config(std::string_view text, std::string_view bundle);
Result<Process> parse_process(std::string_view text);
Result<Resources> parse_resources(std::string_view text);

// "0-3,7" gives 0, 1, 2, 3 and 7: sorted, each once, and none above 8191. Memory nodes are written the same way.
Result<std::vector<unsigned>> parse_cpu_list(std::string_view text);

// The mount options that are not passed to the file system, sorted.
std::vector<std::string> known_mount_options();

// A hardened config.json that runs `sh` in ./rootfs. The rootless one maps `uid` and `gid` to 0.
std::string example_config(bool rootless, uint32_t uid, uint32_t gid);

}  // namespace cordon::spec
