#include "harden/limits.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "harden/cgroup_units.h"
#include "harden/unified.h"

namespace cordon::harden {
namespace {

struct Bound {
  uint64_t value;
  bool is_ceiling;
};

Bound tightest(uint64_t ceiling, std::optional<uint64_t> outer) {
  return outer && *outer < ceiling ? Bound{std::max<uint64_t>(*outer, 1), false} : Bound{ceiling, true};
}

std::string cpus_text(uint64_t millicpus) {
  return cordon::format("{}.{:03} CPUs", millicpus / 1000, millicpus % 1000);
}

template <class T>
bool is_set(const std::optional<T>& value) {
  return value.value_or(0) != 0;
}

class LimitRules {
 public:
  LimitRules(spec::Resources requested, const policy::HostPolicy& policy, const OuterLimits& outer,
             Overrides& overrides)
      : asked_(std::move(requested)), policy_(policy), outer_(outer), overrides_(overrides) {}

  Limits apply() {
    limit_memory();
    limit_pids();
    limit_cpu();
    drop_loosening();
    keep_tuning();
    return std::move(limits_);
  }

 private:
  void record(std::string_view field, std::string requested, std::string effective, std::string reason,
              Clause clause = Clause::kLimits) {
    overrides_.push_back({clause, cordon::format("linux.resources.{}", field), std::move(requested),
                          std::move(effective), std::move(reason)});
  }

  [[nodiscard]] std::string origin(const Bound& bound, std::string_view name) const {
    if (!bound.is_ceiling) return "the limit of the host or a parent cgroup";
    return cordon::format("the ceiling; set ceilings.{} in {}", name, printable(policy_.path));
  }

  template <class Print>
  uint64_t clamp(int64_t asked, const Bound& bound, std::string_view field, std::string_view name, Print print) {
    if (asked > 0 && static_cast<uint64_t>(asked) <= bound.value) return asked;
    if (asked != 0) record(field, asked < 0 ? "no limit" : print(asked), print(bound.value), origin(bound, name));
    return bound.value;
  }

  void limit_memory() {
    const Bound bound = tightest(policy_.ceilings.memory.value_or(policy::kBuiltInMemory).count,
                                 outer_.memory ? std::optional(outer_.memory->count) : std::nullopt);
    const int64_t asked = asked_.memory_limit.value_or(0);
    limits_.memory.count = clamp(asked, bound, "memory.limit", "memory", [](uint64_t n) { return Bytes{n}.text(); });
    if (static_cast<int64_t>(limits_.memory.count) != asked) limits_.memory_ceiling_origin = origin(bound, "memory");
    limits_.is_parents_memory = outer_.memory == limits_.memory;
  }

  void limit_pids() {
    const Bound bound = tightest(policy_.ceilings.pids.value_or(policy::kBuiltInPids), outer_.pids);
    limits_.pids = clamp(asked_.pids_limit.value_or(0), bound, "pids.limit", "pids",
                         [](uint64_t count) { return std::to_string(count); });
    if (limits_.pids != limits_.pids_max()) record("pids.limit", "1", "2", "the guardian counts as one");
  }

  void limit_cpu() {
    const uint64_t host = uint64_t{outer_.host_cpus} * 1000;
    const Bound bound = tightest(policy_.ceilings.millicpus.value_or(policy::kBuiltInMillicpus),
                                 std::min(host, outer_.millicpus.value_or(host)));
    const uint64_t period = is_set(asked_.cpu_period) ? *asked_.cpu_period : kDefaultPeriod;
    // Judged as time in the default period, which is 100 for each thousandth of a CPU.
    int64_t asked = asked_.cpu_quota.value_or(0);
    if (asked > 0) asked = static_cast<int64_t>(std::max<uint64_t>(scale(asked, kDefaultPeriod, period), 1));
    const uint64_t most = bound.value * 100;
    // The rounding must not hide a request that is just over.
    if (std::cmp_equal(asked, most) && std::cmp_greater(*asked_.cpu_quota, scale(most, period, kDefaultPeriod)))
      ++asked;
    const uint64_t time = clamp(asked, {most, bound.is_ceiling}, "cpu.quota", "cpus",
                                [](uint64_t quota) { return cpus_text(quota / 100); });
    // A quota below the kernel's minimum is met most nearly in the longer of the two periods.
    const bool keeps_period = std::cmp_equal(time, asked) && period >= kLeastCpuTime && period <= kLongestPeriod &&
                              (std::cmp_greater_equal(*asked_.cpu_quota, kLeastCpuTime) || period > kDefaultPeriod);
    limits_.cpu_period_us = keeps_period ? period : kDefaultPeriod;
    limits_.cpu_quota_us = std::max<uint64_t>(keeps_period ? *asked_.cpu_quota : time, kLeastCpuTime);
    if (asked > 0 && (keeps_period ? *asked_.cpu_quota : asked) < static_cast<int64_t>(kLeastCpuTime)) {
      record("cpu.quota", std::to_string(*asked_.cpu_quota), std::to_string(kLeastCpuTime), "the kernel's minimum");
    }
    if (period != limits_.cpu_period_us) {
      record("cpu.period", std::to_string(period), std::to_string(kDefaultPeriod),
             "a quota that is not set as given has the default period");
    }
  }

  void drop_loosening() {
    const int64_t total = asked_.memory_and_swap.value_or(0);
    if (total < 0 || total > std::max<int64_t>(asked_.memory_limit.value_or(0), 0)) {
      record("memory.swap", total < 0 ? "no limit" : Bytes{static_cast<uint64_t>(total)}.text(), "no swap",
             "swap would get round the memory limit");
    }
    if (is_set(asked_.swappiness)) {
      record("memory.swappiness", std::to_string(*asked_.swappiness), "not set", "there is no swap");
    }
    if (asked_.disable_oom_killer)
      record("memory.disableOOMKiller", "true", "false", "no immunity from the OOM killer");
    if (is_set(asked_.cpu_burst)) record("cpu.burst", std::to_string(*asked_.cpu_burst), "0", "it exceeds the quota");
    if (is_set(asked_.cpu_realtime_runtime)) {
      record("cpu.realtimeRuntime", std::to_string(*asked_.cpu_realtime_runtime), "0", "no real-time scheduling");
    }
    if (asked_.allows_other_devices) {
      record("devices", "other devices", "the standard pseudo-devices", "no device of the host's", Clause::kHost);
    }
  }

  void keep_io() {
    spec::BlockIo& io = limits_.tuning.block_io = asked_.block_io;
    const auto cap = [&](auto& weight, std::string_view field) {
      if (weight <= kDefaultWeight) return;
      record(field, std::to_string(weight), std::to_string(kDefaultWeight), "no raised priority");
      weight = kDefaultWeight;
    };
    if (io.weight) cap(*io.weight, "blockIO.weight");
    for (spec::BlockIo::Device& device : io.device_weights) cap(device.value, "blockIO.weightDevice");
  }

  void keep_tuning() {
    spec::Resources& tuning = limits_.tuning;
    if (asked_.memory_reservation.value_or(0) > 0) {
      tuning.memory_reservation = std::min(*asked_.memory_reservation, static_cast<int64_t>(limits_.memory.count));
      if (tuning.memory_reservation != asked_.memory_reservation) {
        record("memory.reservation", std::to_string(*asked_.memory_reservation), limits_.memory.text(),
               "the memory limit");
      }
    }
    if (is_set(asked_.cpu_shares)) {
      // Kubernetes asks for the default weight for each CPU of a request.
      const uint64_t ceiling = policy_.ceilings.millicpus.value_or(policy::kBuiltInMillicpus);
      const uint64_t most = std::max(scale(ceiling, kDefaultShares, 1000), kDefaultShares);
      tuning.cpu_shares = std::clamp<uint64_t>(*asked_.cpu_shares, 2, most);
      if (*asked_.cpu_shares > most) {
        record("cpu.shares", std::to_string(*asked_.cpu_shares), std::to_string(most), "no raised priority");
      }
    }
    tuning.cpu_period = asked_.cpu_period;  // what a later quota alone is a share of
    tuning.cpu_idle = asked_.cpu_idle;
    tuning.cpus = asked_.cpus;
    tuning.memory_nodes = asked_.memory_nodes;
    keep_io();
    tuning.huge_pages = asked_.huge_pages;
    for (const auto& [key, value] : asked_.unified) {
      if (is_harmless_unified(key, value)) {
        tuning.unified[key] = value;
      } else if (trim(value) != "0" || (key != "memory.swap.max" && key != "memory.oom.group")) {
        record("unified." + key, value, "not set", "it could lift a limit or end the guardian");
      }
    }
  }

  spec::Resources asked_;
  const policy::HostPolicy& policy_;
  const OuterLimits& outer_;
  Overrides& overrides_;
  Limits limits_;
};

template <class T>
void keep_unless_set(std::optional<T>& requested, const std::optional<T>& current) {
  if (!is_set(requested)) requested = current;
}

template <class T>
void keep_unless_set(T& requested, const T& current) {
  if (requested.empty()) requested = current;
}

}  // namespace

Result<Limits> harden_limits(const spec::Resources& requested, const policy::HostPolicy& policy,
                             const OuterLimits& outer, Overrides& overrides) {
  spec::Resources resources = requested;
  TRY(lift_unified_limits(resources));
  return LimitRules(std::move(resources), policy, outer, overrides).apply();
}

Result<Limits> harden_update(const Limits& current, const spec::Resources& requested, const policy::HostPolicy& policy,
                             const OuterLimits& outer, Overrides& overrides) {
  spec::Resources merged = requested;
  const spec::Resources& tuning = current.tuning;
  const uint64_t period = is_set(tuning.cpu_period) ? *tuning.cpu_period : current.cpu_period_us;
  keep_unless_set(merged.cpu_period, std::optional(period));
  TRY(lift_unified_limits(merged));
  const bool keeps_memory = !is_set(merged.memory_limit);
  keep_unless_set<int64_t>(merged.memory_limit, std::optional<int64_t>(current.memory.count));
  keep_unless_set<int64_t>(merged.pids_limit, std::optional<int64_t>(current.pids));
  // In the period that was asked for, the current quota may be no whole number, or less than one.
  const bool keeps_cpu = !is_set(merged.cpu_quota) && merged.cpu_period == period;
  if (keeps_cpu) merged.cpu_period = current.cpu_period_us;
  const uint64_t quota = keeps_cpu ? current.cpu_quota_us : scale(current.cpu_quota_us, period, current.cpu_period_us);
  keep_unless_set(merged.cpu_quota, std::optional<int64_t>(std::max<uint64_t>(quota, 1)));
  keep_unless_set(merged.memory_reservation, tuning.memory_reservation);
  keep_unless_set(merged.cpu_shares, tuning.cpu_shares);
  keep_unless_set(merged.cpus, tuning.cpus);
  keep_unless_set(merged.memory_nodes, tuning.memory_nodes);
  // The other settings are only ever written, so what an update leaves out stays as it is in the kernel.
  Limits limits = LimitRules(std::move(merged), policy, outer, overrides).apply();
  if (keeps_cpu) limits.tuning.cpu_period = period;
  if (keeps_memory && limits.memory == current.memory) limits.memory_ceiling_origin = current.memory_ceiling_origin;
  return limits;
}

}  // namespace cordon::harden
