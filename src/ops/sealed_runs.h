#pragma once

#include <string>
#include <vector>

#include "ops/container.h"
#include "policy/host_policy.h"

// Each caller's list of sealed runs, by which a revocation finds them under any --root.
namespace cordon::ops {

// Both do nothing for a run with no seal. Enlist before the last admission: then a new policy is either seen by that
// admission, or installed early enough for its revocation to see the run.
Result<> enlist(const Context& context, const Container& container);
Result<> delist(const Container& container);

struct Revocation {
  std::vector<std::string> ended;  // ids
  std::vector<std::string> errors;
};

// Ends each run that was admitted under this policy's file, and whose grant no longer stands. Root reaches every
// user's.
Revocation revoke_runs(const policy::HostPolicy& policy);

}  // namespace cordon::ops
