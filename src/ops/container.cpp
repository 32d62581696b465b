#include "ops/container.h"

#include <array>
#include <csignal>

#include "ops/clock.h"
#include "sys/file.h"
#include "sys/process.h"

namespace cordon::ops {
namespace {

// A guardian that was stopped from the host keeps no deadline. Only a stopped one is sent CONT, as it forwards that.
void wake_if_stopped(const Container& container) {
  const std::string stat =
      sys::read_file(sys::kCwd, cordon::format("/proc/{}/stat", container.record.guardian.pid)).value_or("");
  const size_t name_end = stat.rfind(')');
  if (name_end == std::string::npos || stat.compare(name_end, 3, ") T") != 0) return;
  std::ignore = sys::send_signal(container.guardian, SIGCONT);
}

Result<Status> status_while_alive(const Container& container) {
  TRY_ASSIGN(const bool frozen, container.cgroup().is_frozen());
  if (frozen) return Status::kPaused;
  return container.record.progress.started_at == 0 ? Status::kCreated : Status::kRunning;
}

Result<std::optional<Container>> open_unread(const Context& context, const ContainerId& id) {
  TRY_ASSIGN(auto folder, store::Folder::find(context.root, id));
  if (!folder) return std::nullopt;
  return Container{id, std::move(*folder)};
}

}  // namespace

std::string_view name_of(Status status) {
  constexpr std::array<std::string_view, 5> kNames{"creating", "created", "running", "paused", "stopped"};
  return kNames[static_cast<size_t>(status)];
}

bool Container::is_past_deadline() const {
  return record.progress.deadline_at != 0 && sys::time_since_boot().nanoseconds >= record.progress.deadline_at;
}

// The facts are read in the reverse of the order in which `create` makes them, so each implies those read later.
Result<> Container::refresh() {
  TRY_ASSIGN(record, folder.read_record());
  const bool being_made = record.guardian.pid == 0 && folder.is_locked_by_another();
  if (record.guardian.pid == 0) {  // `create` may have finished between those two looks
    TRY_ASSIGN(record, folder.read_record());
  }
  TRY_ASSIGN(auto stored, folder.read_state());
  TRY_ASSIGN(const std::string this_boot, boot_id());
  state = std::move(stored).value_or(store::State{});
  is_of_this_boot = state.boot_id == this_boot;

  guardian.reset();
  status = being_made && record.guardian.pid == 0 ? Status::kCreating : Status::kStopped;
  if (!is_of_this_boot) return {};
  TRY_ASSIGN(auto alive, sys::open_process(record.guardian));
  if (!alive) return {};
  guardian = std::move(*alive);
  wake_if_stopped(*this);
  TRY_ASSIGN(status, status_while_alive(*this));
  return {};
}

Result<bool> Container::lock() {
  TRY_ASSIGN(const bool exists, folder.lock());
  if (exists) TRY(refresh());
  return exists;
}

Result<std::optional<Container>> look_up(const Context& context, const ContainerId& id) {
  TRY_ASSIGN(auto container, open_unread(context, id));
  if (container) TRY(container->refresh());
  return container;
}

Result<Container> find(const Context& context, const ContainerId& id) {
  TRY_ASSIGN(auto container, look_up(context, id));
  if (!container) return does_not_exist(id);
  return std::move(*container);
}

Result<Container> find_and_lock(const Context& context, const ContainerId& id) {
  TRY_ASSIGN(auto container, open_unread(context, id));
  if (!container) return does_not_exist(id);
  TRY_ASSIGN(const bool exists, container->lock());
  if (!exists) return does_not_exist(id);
  return std::move(*container);
}

Failure does_not_exist(const ContainerId& id) { return fail("container does not exist: {}", id.text()); }

Failure not_running(const ContainerId& id) { return fail("container not running: {}", id.text()); }

}  // namespace cordon::ops
