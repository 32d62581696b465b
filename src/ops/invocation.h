#pragma once

#include "ops/create.h"
#include "policy/run_request.h"

// From what the invoker of `cordon` asks for to a job that `run` takes.
namespace cordon::ops {

struct Invocation {
  Context context;  // with the state folder and the cgroup driver for this user and host
  Job job;          // with a fresh id, and the host policy in which the budgets have replaced the built-in ceilings
  std::vector<std::string> unwalked;  // the system's trees and the presets'
};

// Launches nothing. An error in the request has status 2.
Result<Invocation> make_invocation(const policy::RunRequest& request);

// The id stays, so that `report` and `audit` see every attempt. The host policy is read again.
Result<> prepare_next_attempt(const policy::RunRequest& request, Invocation& invocation);

Result<ContainerId> fresh_run_id();
void set_deadline(Job& job, Duration deadline);

}  // namespace cordon::ops
