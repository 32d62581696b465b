#pragma once

#include <vector>

#include "seccomp/translate.h"

namespace cordon::seccomp {

// libseccomp tests for each call in turn, and the kernel takes time over every instruction that it loads.
// This gives the same verdicts on native calls by a search over ranges of numbers, and applies `first_absent`.
Result<std::vector<sock_filter>> shrink(const Translation& translation);

}  // namespace cordon::seccomp
