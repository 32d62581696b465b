#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/container_id.h"
#include "harden/limits.h"
#include "sys/fd.h"

namespace cordon::cgroup {

enum class Driver { kCgroupfs, kSystemd };

// Where a container's cgroup is or will be. It is stored before anything is made, so that `delete` finds every part.
struct Location {
  struct Folder {
    std::string controllers;  // "cpu,cpuacct" on v1; empty for the unified hierarchy
    std::string path;         // absolute
  };
  std::vector<Folder> folders;
  std::string scope;  // the systemd unit; empty under cgroupfs
  std::string slice;
  bool user_bus = false;
  bool owns_parent = false;  // the folders lie one level under the path that was asked for, out of systemd's reach
  // Random text that marks the cgroup as this container's, so that it never ends another that took the same path.
  std::string owner;
};

bool is_v2_host();

// The one to use when no engine has chosen.
Driver host_driver();

// The Error::code of a user with no cgroup to set limits in.
inline constexpr int kNotDelegated = EOPNOTSUPP;

// Makes nothing. Refuses a cgroup that is in use, a missing controller and a user with no delegation.
Result<Location> locate(const std::string& cgroups_path, const ContainerId& id, Driver driver);
Result<harden::OuterLimits> read_outer_limits(const Location& location);

// How a process gets in without the global lock that cgroup.procs takes.
struct Entrance {
  sys::Fd unified;             // for CLONE_INTO_CGROUP
  std::vector<sys::Fd> tasks;  // v1: a process with one thread writes "0" to each
};

// The container's own part of a hierarchy, to be shown read-only.
struct View {
  std::string controllers;  // as in Location::Folder
  sys::Fd folder;           // O_PATH
};

// Files, never folders, that the guardian keeps.
struct Watch {
  sys::Fd memory_event;  // v1: an eventfd, readable at an OOM. v2: memory.events, with POLLPRI
  sys::Fd oom_counter;   // holds the line "oom_kill N": memory.oom_control or memory.events
  sys::Fd cpu_quota;     // writing `no_quota` lets killed processes exit at full speed
  sys::Fd memory_limit;  // v2 only: writing `no_quota` after an OOM keeps the guardian from being the next victim
  sys::Fd parents_memory_event;  // v1 only: counts the OOMs of the cgroups above, which memory_event counts too
  std::string no_quota;
  std::vector<sys::Fd> totals;  // from Cgroup::open_totals
};

// Each figure is absent where the kernel does not keep it.
struct Usage {
  std::optional<Duration> cpu_time, user_time, system_time, throttled_time;
  std::optional<uint64_t> periods, throttled_periods;
  std::optional<Bytes> memory, peak_memory;
  std::optional<uint64_t> pids, peak_pids;  // these count the guardian
  std::optional<uint64_t> refused_forks, oom_kills;
  std::optional<Bytes> read_bytes, written_bytes;
  std::optional<uint64_t> reads, writes;
};

class Cgroup {
 public:
  // Touches nothing: the cgroup may be yet to make, partly made or gone.
  explicit Cgroup(Location location);

  [[nodiscard]] Result<> expect_vacant() const;

  // A launch calls these in order. The slow ones overlap the building of the mounts.
  // Makes what must exist before the guardian does. Gives the descriptor for CLONE_INTO_CGROUP, where that works.
  Result<sys::Fd> reserve();
  [[nodiscard]] bool needs_adoption() const;
  Result<> adopt(pid_t guardian);  // systemd: starts the scope around the guardian, which has no child yet
  // Makes the rest and sets the limits and the device rules. Gives the v1 `tasks` files.
  Result<std::vector<sys::Fd>> complete(const harden::Limits& limits);
  [[nodiscard]] Result<std::vector<View>> views() const;
  [[nodiscard]] Result<Watch> watch() const;
  // Reads the limits back from the kernel.
  [[nodiscard]] Result<> verify(const harden::Limits& limits) const;

  [[nodiscard]] Result<Entrance> entrance() const;  // for `exec`
  Result<> update(const harden::Limits& limits);
  Result<> freeze();
  Result<> thaw();
  [[nodiscard]] Result<bool> is_frozen() const;
  [[nodiscard]] Result<std::vector<pid_t>> processes() const;
  [[nodiscard]] Result<Usage> usage() const;
  // Only the figures that cover the whole run. When the cgroup is gone or another's, they come from `copies`, which
  // gives the text that the files of open_totals had.
  [[nodiscard]] Usage totals(const std::function<std::vector<std::string>()>& copies) const;
  // None under cgroupfs, where the cgroup stays until it is destroyed.
  [[nodiscard]] std::vector<sys::Fd> open_totals() const;
  // Signals every process but `spared`, and never one that merely reused a pid. A frozen cgroup stays frozen.
  Result<> signal_all(int signal, pid_t spared);

  // Also lifts the CPU quota and thaws. Does nothing unless the cgroup is this container's.
  Result<> kill_all(pid_t spared = 0);

  // Kills what is left and removes every part, the scope too. It succeeds only when nothing remains.
  // After a launch that did not finish, systemd may hold a request for the scope that it has yet to act on.
  Result<> destroy(bool after_unfinished_launch = false);

 private:
  [[nodiscard]] Result<std::string> owner() const;  // empty when it has no mark
  [[nodiscard]] Result<bool> is_ours() const;
  Result<> remove_parent(bool may_be_unborn);
  Result<> claim();
  [[nodiscard]] Result<std::vector<sys::Fd>> open_tasks() const;

  Location location_;
};

}  // namespace cordon::cgroup
