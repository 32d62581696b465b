#include "harden/unified.h"

#include <climits>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "harden/cgroup_units.h"

namespace cordon::harden {
namespace {

// They slow the container down or share out what it already has.
constexpr std::string_view kHarmlessKeys[] = {"cpu.idle", "cpuset.cpus", "cpuset.mems",
                                              "io.max",   "memory.high", "memory.zswap.max"};

Result<int64_t> parse_unified_limit(const std::string& key, std::string_view text) {
  if (text == "max") return -1;
  TRY_ASSIGN(const Bytes number, in_context("linux.resources.unified." + key, Bytes::parse(text)));
  return static_cast<int64_t>(number.count);
}

bool is_device_number(std::string_view text) {
  return parse_integer<unsigned>(take_until(text, ':')) && parse_integer<unsigned>(text);
}

// The kernel takes "70", "default 70" and "8:0 70".
bool is_low_weight(std::string_view key, std::string_view value) {
  if (key != "cpu.weight" && key != "io.weight" && key != "io.bfq.weight") return false;
  const std::string_view first = take_until(value, ' ');
  if (!value.empty() && (key == "cpu.weight" || (first != "default" && !is_device_number(first)))) return false;
  return parse_integer<unsigned>(value.empty() ? first : value).value_or(UINT_MAX) <= kDefaultWeight;
}

}  // namespace

Result<> lift_unified_limits(spec::Resources& resources) {
  for (const auto& [key, target] :
       {std::pair{"memory.max", &resources.memory_limit}, {"pids.max", &resources.pids_limit}}) {
    const auto entry = resources.unified.extract(key);
    if (!entry) continue;
    TRY_ASSIGN(const int64_t limit, parse_unified_limit(key, trim(entry.mapped())));
    if (limit != 0 && (target->value_or(0) <= 0 || (limit > 0 && limit < **target))) *target = limit;
  }
  const auto entry = resources.unified.extract("cpu.max");
  if (!entry) return {};
  std::string_view text = trim(entry.mapped());
  TRY_ASSIGN(const int64_t quota, parse_unified_limit(entry.key(), take_until(text, ' ')));
  TRY_ASSIGN(const int64_t given_period, text.empty() ? 0 : parse_unified_limit(entry.key(), text));
  if (quota == 0) return {};
  const uint64_t old_period = resources.cpu_period > 0U ? *resources.cpu_period : kDefaultPeriod;
  const uint64_t period = given_period > 0 ? given_period : old_period;
  const int64_t old_quota = resources.cpu_quota.value_or(0);
  if (old_quota > 0 && (quota < 0 || scale(quota, old_period, period) >= static_cast<uint64_t>(old_quota))) return {};
  resources.cpu_quota = quota;
  resources.cpu_period = period;
  return {};
}

bool is_harmless_unified(std::string_view key, std::string_view value) {
  const bool is_huge_pages = key.starts_with("hugetlb.") && key.ends_with(".max") && key.find('/') == key.npos;
  return is_huge_pages || is_low_weight(key, trim(value)) || std::ranges::count(kHarmlessKeys, key) != 0;
}

}  // namespace cordon::harden
