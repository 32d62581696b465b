#pragma once

#include <cstdint>

#include "base/result.h"

namespace cordon::ops {

// The host's uid for whoever runs us. Fails in a user namespace where that cannot be proved.
// The first answer is kept, so ask before entering a user namespace.
const Result<uint32_t>& caller_uid();

}  // namespace cordon::ops
