#pragma once

#include <optional>
#include <string_view>

#include "cgroup/cgroup.h"
#include "ops/context.h"
#include "store/folder.h"

namespace cordon::ops {

enum class Status { kCreating, kCreated, kRunning, kPaused, kStopped };

std::string_view name_of(Status status);

// A container as it is at this moment. Its status comes from the kernel and the run record, never from a stored flag.
struct Container {
  ContainerId id;
  store::Folder folder;
  store::State state;  // blank when `create` has not stored it
  report::RunRecord record;
  bool is_of_this_boot = false;  // only then can its pids and its cgroup exist
  sys::Fd guardian;              // a pidfd, while it lives
  Status status = Status::kStopped;

  [[nodiscard]] cgroup::Cgroup cgroup() const { return cgroup::Cgroup(state.cgroup); }
  [[nodiscard]] pid_t pid() const {
    return status == Status::kCreating || status == Status::kStopped ? 0 : static_cast<pid_t>(record.guardian.pid);
  }
  [[nodiscard]] bool is_past_deadline() const;

  // Looks at the facts again.
  Result<> refresh();
  // Waits for the lock, then looks again. False when the container was deleted meanwhile.
  Result<bool> lock();
};

// These take no lock, so a hook can use them.
Result<std::optional<Container>> look_up(const Context& context, const ContainerId& id);
Result<Container> find(const Context& context, const ContainerId& id);

Result<Container> find_and_lock(const Context& context, const ContainerId& id);

// Engines match these words.
Failure does_not_exist(const ContainerId& id);
Failure not_running(const ContainerId& id);

}  // namespace cordon::ops
