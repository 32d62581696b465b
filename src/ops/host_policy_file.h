#pragma once

#include <string>

#include "policy/host_policy.h"

namespace cordon::ops {

// `named` is absolute, or empty for the default file, whose absence means the built-in ceilings.
// Refuses a file that anyone but root or the caller could change, replace or remove.
Result<policy::HostPolicy> load_host_policy(const std::string& named);

}  // namespace cordon::ops
