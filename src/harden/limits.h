#pragma once

#include <optional>
#include <string>

#include "base/units.h"
#include "harden/override.h"
#include "policy/host_policy.h"
#include "spec/resources.h"

namespace cordon::harden {

// Under the watchdog these count toward RLIMIT_NPROC: `cordon` and the watchdog itself.
inline constexpr uint64_t kOwnProcesses = 2;

// The tightest limits of the cgroups above the container's, and the size of the host.
struct OuterLimits {
  std::optional<Bytes> memory;
  std::optional<uint64_t> pids;
  std::optional<uint64_t> millicpus;
  unsigned host_cpus = 1;
};

// What the cgroup enforces. None of the three can be absent, and there is no swap.
struct Limits {
  Bytes memory;
  uint64_t pids = 0;  // the guardian is one of them
  uint64_t cpu_quota_us = 0;
  uint64_t cpu_period_us = 0;
  // Names where the ceiling is set, when that and not the request gave the memory limit. Otherwise empty.
  std::string memory_ceiling_origin;
  // The settings that loosen nothing: weights, cpuset, io, huge pages and the harmless `unified` keys.
  spec::Resources tuning;
  bool is_parents_memory = false;  // a cgroup above has the same limit, as a Pod's has

  // There is always room for the guardian and the first process.
  [[nodiscard]] uint64_t pids_max() const { return pids < 2 ? 2 : pids; }
};

Result<Limits> harden_limits(const spec::Resources& requested, const policy::HostPolicy& policy,
                             const OuterLimits& outer, Overrides& overrides);

// For `update`, where a zero or absent value keeps the current one.
Result<Limits> harden_update(const Limits& current, const spec::Resources& requested, const policy::HostPolicy& policy,
                             const OuterLimits& outer, Overrides& overrides);

}  // namespace cordon::harden
