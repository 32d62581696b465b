#pragma once

#include <optional>

#include "admission/admission.h"
#include "ops/container.h"
#include "spec/spec.h"

// Sealed contracts, as the verbs meet them.
namespace cordon::ops {

// Gives nothing for a run with no contract. Otherwise `policy` gets the profile's ceilings, and `spec` loses the
// variables that the digest leaves out. A refusal changes neither.
Result<std::optional<admission::Seal>> admit(spec::Spec& spec, policy::HostPolicy& policy);

// Admits the container again, against the host policy as it is now and for whoever is about to release it.
Result<> admit_for_release(const Container& container);

// The host policy as it is now, with the ceilings of the container's profile if it has one.
Result<policy::HostPolicy> policy_for_update(const store::State& state);

// A contract file's claim, as the value of the annotation.
Result<std::string> read_contract_file(const std::string& path);

}  // namespace cordon::ops
