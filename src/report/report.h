#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/units.h"
#include "harden/override.h"

// What became of a run. config/report.schema.json describes each field. None holds an argument or an environment value.
namespace cordon::report {

inline constexpr int kSchemaVersion = 1;

enum class Outcome { kExited, kSignaled, kDeadline, kMemoryLimit, kNotStarted, kFailed, kUnknown, kOutOfMemory };
inline constexpr std::array<std::string_view, 8> kOutcomeNames{"exited",      "signaled", "deadline", "memory-limit",
                                                               "not-started", "failed",   "unknown",  "out-of-memory"};

enum class CleanUp { kPending, kComplete, kIncomplete };
inline constexpr std::array<std::string_view, 3> kCleanUpNames{"pending", "complete", "incomplete"};

enum class Enforcement { kCgroup, kWatchdog };
inline constexpr std::array<std::string_view, 2> kEnforcementNames{"cgroup", "watchdog"};

constexpr std::string_view name_of(Outcome value) { return kOutcomeNames[static_cast<size_t>(value)]; }
constexpr std::string_view name_of(CleanUp value) { return kCleanUpNames[static_cast<size_t>(value)]; }
constexpr std::string_view name_of(Enforcement value) { return kEnforcementNames[static_cast<size_t>(value)]; }

// A figure that nobody measured is absent, never zero.
struct Usage {
  std::optional<Duration> wall_time, cpu_time, user_time, system_time, throttled_time;
  std::optional<Bytes> peak_memory;
  std::optional<uint64_t> throttled_periods, peak_pids, refused_forks, oom_kills;
};

// One launch, or the sum of them.
struct Attempt {
  Outcome outcome = Outcome::kUnknown;
  std::optional<int> status;
  std::string detail;   // why it did not start or failed, or why the outcome is unknown
  std::string created;  // RFC 3339 in UTC, with nanoseconds
  Usage usage;
};

struct Limits {
  Bytes memory;
  uint64_t pids = 0;
  uint64_t millicpus = 0;
  std::optional<Duration> deadline;  // absent only for a Pod's sandbox
  Enforcement enforcement = Enforcement::kCgroup;
};

// What admitted a sealed run.
struct Contract {
  std::string grant;
  uint64_t revision = 0;
  uint64_t epoch = 0;
  uint32_t caller = 0;
  std::string workload;  // the digest
};

// A writable host folder as it was at the start, for `audit`. The lists count from its top, and are sorted.
struct Workspace {
  std::string source;  // resolved
  std::string destination;
  std::vector<std::string> repositories;
  std::vector<std::string> missing_targets;
  std::vector<std::string> skipped;  // masked, or exempt from the Git clause
};

struct Report {
  std::string id;
  std::string root;     // the --root; with the id and `created`, it names one run
  std::string program;  // the first argument alone: the rest may hold secrets
  bool running = false;
  Attempt overall;
  std::vector<Attempt> attempts;
  CleanUp clean_up = CleanUp::kPending;
  std::string clean_up_error;
  std::optional<Limits> limits;  // absent when the run was refused
  std::optional<Contract> contract;
  harden::Overrides overrides;
  std::vector<Workspace> workspaces;
  bool abridged = false;  // too large to store whole, so its longest lists were cut
};

// Makes `report` cover a later launch too: its ending counts, times and counts add up, and peaks are the highest.
void add_attempt(Report& report, const Report& later);

}  // namespace cordon::report
