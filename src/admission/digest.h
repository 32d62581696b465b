#pragma once

#include <string>

#include "spec/spec.h"

namespace cordon::admission {

// "sha256:" and 64 digits, over the command, environment, working folder and mounts as the caller chose them.
// Administrators store these, so a change to what it covers or how is a change of format.
std::string workload_digest(const spec::Spec& spec);

}  // namespace cordon::admission
