#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "cgroup/cgroup.h"
#include "harden/override.h"

namespace cordon::ops {

// What every verb shares.
struct Context {
  std::string root;  // absolute
  cgroup::Driver driver = cgroup::Driver::kCgroupfs;
  // Called only once the request that was overridden has succeeded.
  std::function<void(const harden::Overrides&)> on_overrides = [](const harden::Overrides&) {};
  std::function<void(std::string_view)> on_warning = [](std::string_view) {};
};

}  // namespace cordon::ops
