#pragma once

#include <string>
#include <vector>

#include "policy/run_policy.h"

namespace cordon::policy {

// The status of an error in a request.
inline constexpr int kStatusUsage = 2;

// One invocation of `cordon`.
struct RunRequest {
  RunPolicy policy;             // the files in order, then the flags
  bool grants_defaults = true;  // no file was given, so the system and the current folder are added
  std::vector<std::string> command;
  std::string contract;  // GRANT:REVISION:EPOCH for a sealed run, else empty
};

}  // namespace cordon::policy
