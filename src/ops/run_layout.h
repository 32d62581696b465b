#pragma once

#include <string>
#include <vector>

#include "policy/run_request.h"
#include "survey/grants.h"

namespace cordon::ops {

// What a run of `cordon` sees of the host.
struct RunView {
  survey::Layout layout;
  std::string working_folder;
  std::vector<std::string> environment;  // NAME=VALUE
};

Result<RunView> view_for(const policy::RunRequest& request);

// For a command that was not found inside: which grant would show it. Empty when none would.
std::string advice_on_missing(const policy::RunRequest& request);

}  // namespace cordon::ops
