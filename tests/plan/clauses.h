#pragma once

#include "plan/plan.h"

// CONTRACT.md as conditions on data, written apart from the rules that are to meet them. Each throws at a breach.
namespace cordon::test {

void require_clauses(const plan::Plan& plan, const spec::Spec& asked, const policy::HostPolicy& policy,
                     const harden::HostFacts& facts);

void require_exec_clauses(const harden::Process& process, const spec::Process& asked,
                          const harden::ExecDefaults& container, const harden::ProcessFacts& facts);

// The policy and the host are those under which `before` was set.
void require_update_clauses(const harden::Limits& before, const harden::Limits& after, const spec::Resources& asked,
                            const policy::HostPolicy& policy, const harden::OuterLimits& outer);

void require_no_looser(const harden::Limits& tight, const harden::Limits& loose);

}  // namespace cordon::test
