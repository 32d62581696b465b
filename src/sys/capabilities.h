#pragma once

#include <linux/capability.h>

#include <optional>

#include "base/result.h"

namespace cordon::sys {

// In the calling process's own user namespace.
Result<bool> look_up_capability(int capability);
// For where doubt can count as no.
inline bool has_capability(int capability) { return look_up_capability(capability).value_or(false); }

Result<> empty_bounding_set();

// Uid 0 and changes of uid no longer give or take capabilities, for good.
Result<> lock_secure_bits();

// Empties the permitted, effective, inheritable and ambient sets, but for `kept` in the first two.
Result<> clear_capabilities(std::optional<int> kept = std::nullopt);

// Reads all five sets back.
Result<> expect_no_capabilities();

}  // namespace cordon::sys
