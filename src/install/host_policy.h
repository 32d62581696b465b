#pragma once

#include <string>

#include "policy/host_policy.h"

namespace cordon::install {

// Makes `text`, which was read from `source`, the host policy at `path`, with an epoch above the installed one.
// Readers see the old policy or the new. Gives the new one.
Result<policy::HostPolicy> install_host_policy(const std::string& text, const std::string& source,
                                               const std::string& path);

}  // namespace cordon::install
