#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"

namespace cordon::policy {

inline constexpr Bytes kLargestRunPolicy = mebibytes(4);

enum class WaitFor : uint8_t { kCommand, kWorkload };
enum class Enforcement : uint8_t { kHard, kWatchdog };
enum class RestartOn : uint8_t { kBoth, kMemoryLimit, kDeadline };
enum class DeadlineScope : uint8_t { kAttempt, kSupervision };

struct Variable {
  enum class Kind : uint8_t { kSet, kPassed, kUnset };  // a passed one has the invoker's value, if there is one
  Kind kind = Kind::kSet;
  std::string value;
  bool operator==(const Variable&) const = default;
};

// What the invoker of `cordon` asks for, in a file or in flags. What is absent is left to an earlier policy or the
// default. Paths are as they were written: a relative one counts from the current folder, and "~" is the home folder.
struct RunPolicy {
  std::vector<std::string> read_only_paths, read_write_paths, tmpfs_paths;
  std::vector<std::string> presets, pythons, python_venvs, rubies;
  std::map<std::string, Variable> variables;
  std::optional<std::string> working_dir;
  std::optional<bool> allow_network, new_session, shell, summary, quiet;

  std::optional<Bytes> memory;
  std::optional<uint64_t> pids;
  std::optional<double> cpus;
  std::optional<Duration> deadline, limit_grace, signal_grace;
  std::optional<WaitFor> wait_for;
  std::optional<Enforcement> enforcement;

  std::optional<bool> restart;
  std::optional<RestartOn> restart_on;
  std::optional<uint64_t> restart_limit, circuit_threshold;
  std::optional<Duration> backoff_base, backoff_asymptote, backoff_recovery_half_life, circuit_cooldown;
  std::optional<double> backoff_multiplier;
  std::optional<DeadlineScope> deadline_scope;

  bool operator==(const RunPolicy&) const = default;
};

// An error names `path`.
Result<RunPolicy> parse_run_policy(std::string_view text, std::string_view path);
std::string write_run_policy(const RunPolicy& policy);

// Lists are united. For the rest, and for each variable, `later` wins where it says anything.
void merge(RunPolicy& policy, const RunPolicy& later);

Result<> set_variable(RunPolicy& policy, std::string_view name, Variable variable);

// "+1GiB" or "+10m".
Result<> set_budget(RunPolicy& policy, std::string_view word);

}  // namespace cordon::policy
