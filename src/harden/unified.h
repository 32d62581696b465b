// linux.resources.unified, whose keys and values are those of cgroup v2's files.
#pragma once

#include <string_view>

#include "base/result.h"
#include "spec/resources.h"

namespace cordon::harden {

// A `unified` key that names one of the three limits is a request like any other, and the tighter of the two counts.
Result<> lift_unified_limits(spec::Resources& resources);

// Whether it can be written as it is, because it loosens nothing.
bool is_harmless_unified(std::string_view key, std::string_view value);

}  // namespace cordon::harden
