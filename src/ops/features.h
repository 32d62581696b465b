#pragma once

#include <string>

namespace cordon::ops {

// The runtime spec's features document. It describes this build and not the host.
std::string features_json();

}  // namespace cordon::ops
