#include "ops/sealing.h"

#include "admission/digest.h"
#include "admission/per_run.h"
#include "base/text.h"
#include "harden/harden.h"
#include "ops/caller.h"
#include "ops/host_policy_file.h"
#include "sys/file.h"

namespace cordon::ops {
namespace {

std::string admitting(const policy::Contract& contract) { return "admit the contract " + contract.text(); }

Result<admission::Seal> admit_caller(const policy::HostPolicy& policy, const policy::Contract& contract,
                                     const std::string& workload) {
  TRY_ASSIGN(const uint32_t caller, caller_uid());
  return admission::admit(policy, contract, caller, workload);
}

}  // namespace

Result<std::optional<admission::Seal>> admit(spec::Spec& spec, policy::HostPolicy& policy) {
  TRY_ASSIGN(const auto contract, admission::find_contract(spec));
  if (!contract) {
    if (const auto allowed = admission::admit_unsealed(policy); !allowed && !harden::is_pod_sandbox(spec)) {
      return prefixed("admit the workload " + admission::workload_digest(spec), allowed.error());
    }
    return std::nullopt;
  }
  if (spec.invocation && (spec.invocation->network || spec.invocation->watchdog)) {
    return fail("{}: a sealed run has no network and hard limits; leave out --allow-network and --enforcement",
                admitting(*contract));
  }
  TRY_ASSIGN(admission::Seal seal,
             in_context(admitting(*contract), admit_caller(policy, *contract, admission::workload_digest(spec))));
  TRY_ASSIGN(policy, admission::with_profile(policy, seal));
  spec.process.env = admission::sealed_environment(spec);
  return seal;
}

Result<> admit_for_release(const Container& container) {
  const store::State& state = container.state;
  if (state.is_sandbox) return {};
  TRY_ASSIGN(const policy::HostPolicy policy, load_host_policy(state.host_policy));
  if (!state.seal) return in_context("admit the workload", admission::admit_unsealed(policy));
  const std::string action = admitting(state.seal->contract) + " for release";
  TRY(in_context(action, admit_caller(policy, state.seal->contract, state.seal->workload)));
  TRY(in_context(action, admission::with_profile(policy, *state.seal)));
  return {};
}

Result<policy::HostPolicy> policy_for_update(const store::State& state) {
  TRY_ASSIGN(policy::HostPolicy policy, load_host_policy(state.host_policy));
  if (!state.seal) return policy;
  return in_context("update under the contract " + state.seal->contract.text(),
                    admission::with_profile(std::move(policy), *state.seal));
}

Result<std::string> read_contract_file(const std::string& path) {
  TRY_ASSIGN(const policy::Contract contract,
             in_context("read the contract " + quote(path),
                        sys::read_file(sys::kCwd, path, kibibytes(64)).and_then(policy::Contract::parse_file)));
  return contract.text();
}

}  // namespace cordon::ops
