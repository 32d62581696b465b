#pragma once

#include <string>

#include "cgroup/cgroup.h"

namespace cordon::cgroup {

struct Scope {
  std::string unit;
  std::string slice;
  std::string path;  // from the cgroup of its systemd
};

// From "slice:prefix:name", in which each part has a default.
Result<Scope> parse_scope(std::string_view cgroups_path, const ContainerId& id, bool user_bus);

// The program that speaks to systemd.
Result<std::string> find_helper();

Result<> start_scope(const Location& location, pid_t process);
Result<> stop_scope(const Location& location);
// For one with no cgroup yet. Names are global, so a scope of this name in another slice is spared.
Result<> stop_unborn_scope(const Location& location);

}  // namespace cordon::cgroup
