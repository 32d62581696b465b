#pragma once

#include "base/result.h"
#include "spec/spec.h"

namespace cordon::harden {

// The kernel's work on a mount grows with the number beside it. Check this before any source is opened.
Result<> check_mount_count(const spec::Spec& spec);

}  // namespace cordon::harden
