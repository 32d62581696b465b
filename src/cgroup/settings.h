#pragma once

#include "cgroup/files.h"

namespace cordon::cgroup {

Result<> write_limits(const Files& files, const harden::Limits& limits);
Result<> verify_limits(const Files& files, const harden::Limits& limits);

// Weights, cpuset, io, huge pages and `unified` keys.
Result<> write_tuning(const Files& files, const spec::Resources& tuning);

// Allows only the standard pseudo-devices.
Result<> restrict_devices(const Files& files);

}  // namespace cordon::cgroup
