#pragma once

#include <string_view>

#include "base/result.h"

namespace cordon::ops {

// "15", "TERM", "sigterm" or "SIGRTMIN+3".
Result<int> parse_signal(std::string_view text);

}  // namespace cordon::ops
