// What an engine sends: config.json, the process of an `exec` and the resources of an `update`.

#include "admission/admission.h"
#include "admission/digest.h"
#include "fuzz/targets.h"
#include "plan/clauses.h"
#include "plan/explain.h"
#include "plan/made_up_host.h"
#include "spec/parse.h"

namespace cordon::fuzz {
namespace {

// One field picks the host, so that a change to another keeps it.
uint64_t variant_of(std::string_view field) { return field.empty() ? 0 : std::hash<std::string_view>()(field); }

policy::HostPolicy made_up_policy(uint64_t variant) {
  if (variant >> 63 == 0) return {};
  return {.ceilings = {mebibytes(64), 10, 1500, seconds(30)}, .allowed_sockets = {"/var/run/a.sock"}};
}

void exec(std::string_view input) {
  const auto asked = spec::parse_process(input);
  if (!accepted(asked)) return;
  const harden::ProcessFacts facts = test::made_up_process_facts(variant_of(asked->cwd));
  for (const harden::ExecDefaults& container :
       {harden::ExecDefaults{}, {1, "/root", "/run/home", 100, 0, "profile", "label"}}) {
    const auto process = harden::harden_exec(*asked, container, facts);
    if (accepted(process)) test::require_exec_clauses(**process, *asked, container, facts);
  }
}

// The same request is made three times: with the container, as an update, and then not at all.
void update(std::string_view input) {
  const auto asked = spec::parse_resources(input);
  if (!accepted(asked)) return;
  const uint64_t variant = variant_of(asked->memory_nodes);
  const policy::HostPolicy policy = made_up_policy(variant);
  const harden::OuterLimits outer = test::made_up_outer_limits(variant);
  harden::Overrides overrides;
  auto limits = harden::harden_limits(*asked, policy, outer, overrides);
  if (!accepted(limits)) return;
  for (const spec::Resources& request : {*asked, spec::Resources{}}) {
    const auto updated = harden::harden_update(*limits, request, policy, outer, overrides);
    REQUIRE(updated);
    test::require_update_clauses(*limits, *updated, request, policy, outer);
    limits = updated;
  }
}

}  // namespace

void config(std::string_view input) {
  const auto asked = spec::parse_config(input, "/bundle");
  if (!accepted(asked)) return;
  accepted(admission::find_contract(*asked));
  REQUIRE(policy::is_digest(admission::workload_digest(*asked)));

  const uint64_t variant = variant_of(asked->hostname);
  const policy::HostPolicy policy = made_up_policy(variant);
  const harden::HostFacts facts = test::made_up_host(*asked, variant);
  auto hardened = harden::harden(*asked, policy, facts);
  if (!accepted(hardened)) return;
  const plan::Plan plan(std::move(*hardened));
  test::require_clauses(plan, *asked, policy, facts);

  require_json(plan::encode(plan, *asked));
  Page page(false);
  plan::show(page, plan, *asked);
  require_plain_lines(page.take() + plan.deadline_notice() + plan.memory_notice());
}

void process(std::string_view input) {
  exec(input);
  update(input);
}

}  // namespace cordon::fuzz
