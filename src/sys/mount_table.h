#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace cordon::sys {

// One line of /proc/PID/mountinfo. The views point into the text that was parsed.
struct MountEntry {
  uint64_t id = 0;
  uint64_t parent_id = 0;
  std::string_view device;        // "major:minor"
  std::string_view escaped_root;  // the folder of the file system that is mounted
  std::string_view escaped_point;
  std::string_view options;
  std::string_view propagation;  // empty for a private mount
  std::string_view type;
  std::string_view file_system_options;
};

Result<std::vector<MountEntry>> parse_mount_table(std::string_view text);
std::string unescape_mount_path(std::string_view escaped);
bool has_option(std::string_view options, std::string_view option);

}  // namespace cordon::sys
