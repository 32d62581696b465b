#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cordon {
inline namespace v1 {
#pragma GCC visibility push(default)

enum class Outcome { kExited, kSignaled, kDeadline, kMemoryLimit, kNotStarted, kFailed, kUnknown, kOutOfMemory };

// As in a report: "exited", "memory-limit".
std::string_view to_string(Outcome outcome);

// One output stream, up to Options::output_limit.
struct Captured {
  std::string text;
  std::uint64_t dropped = 0;  // the bytes that came after it

  [[nodiscard]] bool truncated() const { return dropped != 0; }
};

// A figure that nobody measured is absent, never zero.
struct Usage {
  std::optional<std::chrono::nanoseconds> wall_time, cpu_time, user_time, system_time, throttled_time;
  std::optional<std::uint64_t> peak_memory_bytes, peak_pids, refused_forks, oom_kills;
};

struct Completion {
  int status = 125;  // as the command `cordon` gives it; only `outcome` tells a deadline from `exit 123`
  Outcome outcome = Outcome::kUnknown;
  std::string detail;      // why it did not start or failed, or why the outcome is unknown
  bool cancelled = false;  // cancel() was called before the run had ended
  Captured out, err;
  Usage usage;
  std::string report;  // as in report.schema.json; empty if `cordon` left none

  [[nodiscard]] bool ok() const { return outcome == Outcome::kExited && status == 0; }
};

// What a run would get.
struct Inspection {
  struct Mount {
    std::string destination;
    std::string source;  // empty for scratch space
    std::string access;  // "ro", "rw" or "masked"
  };
  struct Guard {
    std::string path;
    std::string effect;  // "read-only" or "masked"
  };

  std::string working_dir;
  std::vector<std::string> environment;  // the names alone
  std::string network;                   // "loopback" or "host"
  std::uint64_t memory_bytes = 0;
  std::uint64_t pids = 0;
  double cpus = 0;
  std::chrono::nanoseconds deadline{};
  std::vector<Mount> mounts;
  std::vector<Guard> guards;
  std::string json;  // all of it, as in plan.schema.json
};

// The answer to a question about this host.
struct Verdict {
  bool passed = false;
  std::vector<std::string> problems;
  std::string json;  // as `cordon` printed it; empty if it could not be asked

  explicit operator bool() const { return passed; }
};

#pragma GCC visibility pop
}  // namespace v1
}  // namespace cordon
