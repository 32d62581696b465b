#pragma once

#include <linux/capability.h>

#include <optional>

#include "base/result.h"

namespace cordon::sys {

// In the calling process's own user namespace.
bool has_capability(int capability);

Result<> empty_bounding_set();

// Uid 0 and changes of uid no longer give or take capabilities, for good.
Result<> lock_secure_bits();

// Empties the permitted, effective, inheritable and ambient sets, but for `kept` in the first two.
Result<> clear_capabilities(std::optional<int> kept = std::nullopt);

// Reads all five sets back.
Result<> expect_no_capabilities();

}  // namespace cordon::sys
