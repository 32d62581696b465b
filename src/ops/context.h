#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "cgroup/cgroup.h"
#include "harden/override.h"
#include "report/report.h"

namespace cordon::ops {

// What every verb shares.
struct Context {
  std::string root;  // absolute
  cgroup::Driver driver = cgroup::Driver::kCgroupfs;
  // Called only once the request that was overridden has succeeded.
  std::function<void(const harden::Overrides&)> on_overrides = [](const harden::Overrides&) {};
  // Called once for each container that is refused or torn down, whether or not the report could be stored.
  std::function<void(const report::Report&)> on_report = [](const report::Report&) {};
  std::function<void(std::string_view)> on_warning = [](std::string_view) {};
};

}  // namespace cordon::ops
