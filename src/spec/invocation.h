#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"

// What only the invoker of `cordon` can ask for. No field of config.json leads to any of these.
namespace cordon::spec {

// The workload stays in the invoker's network namespace.
struct HostNetwork {};

// No cgroup is made, and a process outside the box samples memory and pids.
struct SampledWatchdog {};

// The run ends with its last process, not with its first.
struct WaitForDescendants {};

// The time from a request to end until KILL.
struct Grace {
  Duration after_deadline;
  std::optional<Duration> after_signal;
};

struct Link {
  std::string path;  // clean, absolute, through no link and in no bind
  std::string target;
};

// The workload is a job in the guardian's session, so that it can be stopped and continued as in a shell.
struct Invocation {
  std::optional<HostNetwork> network;
  std::optional<SampledWatchdog> watchdog;
  std::optional<WaitForDescendants> descendants;
  Grace grace;
  std::vector<Link> links;
  std::vector<int> ignored_signals;        // as under nohup
  std::array<bool, 3> terminal_streams{};  // the standard descriptors that process.terminal replaces
  bool has_controlling_terminal = true;
  bool is_quiet = false;
};

}  // namespace cordon::spec
