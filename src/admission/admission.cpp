#include "admission/admission.h"

#include <algorithm>

#include "base/text.h"
#include "harden/environment.h"
#include "harden/harden.h"

namespace cordon::admission {

using policy::Contract;
using policy::Grant;
using policy::HostPolicy;

Result<std::optional<Contract>> find_contract(const spec::Spec& spec) {
  if (harden::is_pod_sandbox(spec)) return std::nullopt;
  std::optional<Contract> found;
  if (const auto entry = spec.annotations.find(std::string(policy::kContractAnnotation));
      entry != spec.annotations.end()) {
    TRY_ASSIGN(found, in_context("annotations.dev.cordon.contract", Contract::parse(entry->second)));
  }
  const auto variable = harden::find_variable(spec.process.env, policy::kContractVariable);
  if (!variable) return found;
  TRY_ASSIGN(Contract named, in_context("process.env.CORDON_CONTRACT", Contract::parse(*variable)));
  if (found && *found != named) {
    return fail("process.env.CORDON_CONTRACT: it differs from the run's contract, {}; give only one", found->text());
  }
  return named;
}

Result<> admit_unsealed(const HostPolicy& policy) {
  if (!policy.require_contract) return {};
  return fail("{} requires a contract for every run; name a grant that `cordon policy show` lists", quote(policy.path));
}

Result<const Grant*> standing_grant(const HostPolicy& policy, const Seal& seal) {
  const Contract& contract = seal.contract;
  const auto grant = std::ranges::find(policy.grants, contract.grant, &Grant::id);
  if (grant == policy.grants.end()) {
    return fail("{} has no grant {} for this workload, {}; see `cordon policy show`", quote(policy.path),
                quote(contract.grant), seal.workload);
  }
  if (std::ranges::count(grant->caller_uids, seal.caller) == 0) {
    return fail("the grant does not list the caller, uid {}; ask the administrator to add it", seal.caller);
  }
  if (grant->revision != contract.revision) {
    return fail("the grant is at revision {}, not {}; see `cordon policy show`", grant->revision, contract.revision);
  }
  if (std::ranges::count(grant->workloads, seal.workload) == 0) {
    return fail("the grant does not list this workload, {}; ask the administrator to add it", seal.workload);
  }
  return &*grant;
}

Result<Seal> admit(const HostPolicy& policy, const Contract& contract, uint32_t caller, const std::string& workload) {
  Seal seal{contract, caller, workload};
  TRY_ASSIGN(const Grant* grant, standing_grant(policy, seal));
  if (contract.epoch != policy.epoch) {
    return fail("the host policy is at epoch {}, not {}; see `cordon policy show`", policy.epoch, contract.epoch);
  }
  seal.ceilings = describe(policy.profiles.at(grant->profile));
  return seal;
}

Result<HostPolicy> with_profile(HostPolicy policy, const Seal& seal) {
  TRY_ASSIGN(const Grant* grant, standing_grant(policy, seal));
  const policy::Ceilings& profile = policy.profiles.at(grant->profile);
  if (describe(profile) != seal.ceilings) {
    return fail("the profile {} has changed since the container was made; make it again", quote(grant->profile));
  }
  if (profile.memory) policy.ceilings.memory = profile.memory;
  if (profile.pids) policy.ceilings.pids = profile.pids;
  if (profile.millicpus) policy.ceilings.millicpus = profile.millicpus;
  if (profile.deadline) policy.ceilings.deadline = profile.deadline;
  policy.path = cordon::format("the profile {} of {}", grant->profile, policy.path);
  return policy;
}

std::string describe(const policy::Ceilings& ceilings) {
  std::vector<std::string> parts;
  if (const auto& memory = ceilings.memory) {
    const bool is_exact = Bytes::parse(memory->text()) == *memory;
    parts.push_back("memory " + (is_exact ? memory->text() : cordon::format("{} bytes", memory->count)));
  }
  if (ceilings.pids) parts.push_back(cordon::format("pids {}", *ceilings.pids));
  if (ceilings.millicpus) parts.push_back(cordon::format("cpus {}", static_cast<double>(*ceilings.millicpus) / 1000));
  if (ceilings.deadline) parts.push_back("deadline " + ceilings.deadline->text());
  return join(parts, ", ");
}

}  // namespace cordon::admission
