#pragma once

#include <ctime>
#include <string>

#include "base/result.h"

namespace cordon::ops {

// RFC 3339 in UTC, with nanoseconds.
std::string timestamp(timespec time);
std::string timestamp_now();

// Pids, start times and cgroups mean something only within one boot.
Result<std::string> boot_id();

}  // namespace cordon::ops
