#include <algorithm>

#include "harden/rules.h"

namespace cordon::harden {
namespace {

// The ceiling is the time by which everything is dead, so the grace counts toward it.
void bound_grace(spec::Grace& grace, Duration deadline, const policy::HostPolicy& policy, Overrides& overrides) {
  const Duration ceiling = policy.ceilings.deadline.value_or(policy::kBuiltInDeadline);
  const Duration room{ceiling.nanoseconds - deadline.nanoseconds};
  if (grace.after_deadline <= room) return;
  overrides.push_back({Clause::kDeadline, "limits.limit_grace", grace.after_deadline.text(), room.text(),
                       cordon::format("the deadline and its grace must fit in the ceiling of {}", ceiling.text())});
  grace.after_deadline = room;
}

}  // namespace

void apply_invocation(const spec::Invocation& requested, const policy::HostPolicy& policy, const ProcessFacts& facts,
                      Container& container, Overrides& overrides) {
  spec::Invocation& invocation = container.invocation.emplace(requested);
  bound_grace(invocation.grace, std::get<Deadline>(container.lifetime).after_start, policy, overrides);
  if (invocation.network) {
    // They would be the host's own settings.
    std::erase_if(container.namespaces.sysctls, [](const auto& sysctl) { return sysctl.first.starts_with("net/"); });
  }
  if (invocation.watchdog) {
    const uint64_t most = std::min(container.limits.pids_max() + kOwnProcesses, facts.hard_rlimits[RLIMIT_NPROC]);
    container.process.rlimits.push_back({"RLIMIT_NPROC", RLIMIT_NPROC, most, most});
    overrides.push_back({Clause::kLimits, "limits.enforcement", "watchdog", "sampled",
                         "memory and pids can pass their limits between samples, and CPU time is not limited"});
  }
}

}  // namespace cordon::harden
