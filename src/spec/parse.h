#pragma once

#include <string_view>

#include "base/units.h"
#include "spec/spec.h"

namespace cordon::spec {

inline constexpr Bytes kLargestConfig = mebibytes(16);

// Relative paths count from `bundle`, which is absolute.
Result<Spec> parse_config(std::string_view text, std::string_view bundle);
Result<Process> parse_process(std::string_view text);
Result<Resources> parse_resources(std::string_view text);

}  // namespace cordon::spec
