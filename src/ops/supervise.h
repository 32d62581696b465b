#pragma once

#include "ops/invocation.h"

namespace cordon::ops {

// Runs the job through `run`, and again as the policy asks. Gives the status to exit with. Call prepare_to_launch and
// make `network` as for `run`. Signals stay blocked afterwards.
Result<int> supervise(const policy::RunRequest& request, Invocation& invocation, launch::PrivateNetwork& network);

}  // namespace cordon::ops
