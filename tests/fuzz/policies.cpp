// What an administrator or an invoker writes: the two policies, and a contract.

#include <algorithm>

#include "admission/admission.h"
#include "base/path.h"
#include "fuzz/targets.h"
#include "install/json_text.h"
#include "policy/restart.h"
#include "policy/run_policy.h"

namespace cordon::fuzz {
namespace {

using policy::Contract;

void require_ceilings(const policy::Ceilings& ceilings) {
  REQUIRE(!ceilings.memory || (*ceilings.memory >= mebibytes(1) && ceilings.memory->count <= INT64_MAX));
  REQUIRE(!ceilings.pids || (*ceilings.pids > 0 && *ceilings.pids < (1U << 22)));
  REQUIRE(!ceilings.millicpus || *ceilings.millicpus >= 10);
  REQUIRE(!ceilings.deadline || *ceilings.deadline > Duration{});
}

void require_admission(const policy::HostPolicy& policy, const policy::Grant& grant) {
  if (grant.caller_uids.empty() || grant.workloads.empty()) return;
  const auto admit = [&](uint64_t revision, uint64_t epoch) {
    return admission::admit(policy, {grant.id, revision, epoch}, grant.caller_uids.back(), grant.workloads.back());
  };
  const auto seal = admit(grant.revision, policy.epoch);
  REQUIRE(seal && admission::with_profile(policy, *seal));
  REQUIRE(!admit(grant.revision + 1, policy.epoch) && !admit(grant.revision, policy.epoch + 1));
}

void host_policy(std::string_view input) {
  const auto policy = policy::parse_host_policy(input, "policy.json");
  if (!accepted(policy)) return;
  require_ceilings(policy->ceilings);
  for (const auto& profile : policy->profiles) require_ceilings(profile.second);
  for (const policy::Grant& grant : policy->grants) require_admission(*policy, grant);
  for (const auto* list : {&policy->allowed_sockets, &policy->unwalked_read_only_trees}) {
    for (const std::string& entry : *list) REQUIRE(entry == path::clean(entry) && entry != "/");
  }
  for (const std::string& entry : policy->git_exempt_folders) {
    REQUIRE(path::join("/", entry) == path::clean(entry) && path::clean(entry) != "/");
  }

  // As `cordon policy apply` does.
  constexpr std::string_view kEpoch[] = {"epoch"};
  const auto stamped = policy::parse_host_policy(install::set_json_literal(std::string(input), kEpoch, "77"), "");
  REQUIRE(stamped && stamped->epoch == 77 && stamped->grants.size() == policy->grants.size());
  REQUIRE(admission::describe(stamped->ceilings) == admission::describe(policy->ceilings));
}

void run_policy(std::string_view input) {
  const auto policy = policy::parse_run_policy(input, "policy.json");
  if (!accepted(policy)) return;
  REQUIRE(policy::parse_run_policy(policy::write_run_policy(*policy), "") == *policy);
  policy::RunPolicy merged = *policy;
  policy::merge(merged, *policy);
  REQUIRE(merged == *policy);

  policy::Restarts restarts(*policy);
  for (const Duration quiet : {Duration{}, Duration{}, seconds(1), seconds(1'000'000), Duration{}}) {
    const auto wait = restarts.after(policy::RestartOn::kMemoryLimit, quiet);
    REQUIRE(!wait || wait->time > Duration{});
  }
}

}  // namespace

void policies(std::string_view input) {
  host_policy(input);
  run_policy(input);
}

void contract(std::string_view input) {
  for (const auto& contract : {Contract::parse(input), Contract::parse_file(input)}) {
    if (!accepted(contract)) continue;
    REQUIRE(Contract::parse(contract->text()) == *contract);
    require_plain_lines(contract->text());
  }

  // The annotation and the variable mean the same.
  spec::Spec annotated;
  annotated.annotations.emplace(policy::kContractAnnotation, input);
  spec::Spec both = annotated;
  both.process.env = {cordon::format("{}={}", policy::kContractVariable, input)};
  const auto found = admission::find_contract(annotated);
  const auto found_twice = admission::find_contract(both);
  REQUIRE(accepted(found) == accepted(found_twice));
  REQUIRE(!found || found->value() == found_twice->value());
}

}  // namespace cordon::fuzz
