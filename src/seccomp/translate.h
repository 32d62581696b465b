#pragma once

#include <optional>
#include <vector>

#include "seccomp/filter.h"

namespace cordon::seccomp {

struct Translation {
  std::vector<sock_filter> instructions;  // as libseccomp wrote them
  std::optional<uint32_t> first_absent;   // calls from this number up are to get ENOSYS instead of the default action
};

// Gives the profile to libseccomp as runc would.
Result<Translation> translate(const spec::SeccompProfile& profile);

}  // namespace cordon::seccomp
