#pragma once

#include <optional>
#include <string>

#include "policy/contract.h"
#include "policy/host_policy.h"
#include "spec/spec.h"

// Whether a run may have a grant's profile.
namespace cordon::admission {

// What was admitted. It is stored with the container.
struct Seal {
  policy::Contract contract;
  uint32_t caller = 0;
  std::string workload;  // the digest
  std::string ceilings;  // the profile's, as `describe` gives them
};

// Nothing when the config names none, or is a Pod's sandbox, which runs no program of the caller's.
Result<std::optional<policy::Contract>> find_contract(const spec::Spec& spec);

// Refuses a run with no contract where the policy requires one.
Result<> admit_unsealed(const policy::HostPolicy& policy);

Result<Seal> admit(const policy::HostPolicy& policy, const policy::Contract& contract, uint32_t caller,
                   const std::string& workload);

// The grant, while it has that revision and still lists the caller and the workload. The epoch does not count.
Result<const policy::Grant*> standing_grant(const policy::HostPolicy& policy, const Seal& seal);

// The policy with the profile's ceilings in place, and nothing else changed. Refuses a profile that has changed.
Result<policy::HostPolicy> with_profile(policy::HostPolicy policy, const Seal& seal);

// "memory 16 GiB, deadline 6h"
std::string describe(const policy::Ceilings& ceilings);

}  // namespace cordon::admission
