#include "ops/timekeeper.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "sys/process.h"

namespace cordon::ops {
namespace {

constexpr Duration kGuardiansTurn = milliseconds(20);

bool can_throttle(const store::State& state) {
  const auto cpus = static_cast<uint64_t>(::sysconf(_SC_NPROCESSORS_ONLN));
  return !state.cgroup.folders.empty() && state.limits.cpu_quota_us < state.limits.cpu_period_us * cpus;
}

// The guardian is spared, so that it can report the deadline. A paused container is left to `resume`.
Result<> keep_time(const Container& container) {
  ::setsid();
  TRY(sys::reset_signals());  // it stays in the caller's unit, and must not hold up its stop
  ::prctl(PR_SET_NAME, "cordon-timer");
  std::array kept{container.guardian.get()};
  TRY(sys::close_all_except(0, kept));
  TRY(sys::check(::chdir("/"), "leave the working folder"));
  const Duration left{container.record.progress.deadline_at - sys::time_since_boot().nanoseconds +
                      container.state.origin.grace_ns.value_or(0) + kGuardiansTurn.nanoseconds};
  TRY_ASSIGN(const bool has_ended, sys::wait_readable(container.guardian, left));
  cgroup::Cgroup cgroup = container.cgroup();
  if (has_ended || cgroup.is_frozen().value_or(false)) return {};
  return cgroup.kill_all(container.pid());
}

}  // namespace

Result<> post_timekeeper(Container& container) {
  if (!can_throttle(container.state)) return {};
  TRY_ASSIGN(container.record, container.folder.read_record());
  const report::Progress& progress = container.record.progress;
  TRY_ASSIGN(const auto earlier, sys::open_process(container.record.timekeeper));
  if (earlier || progress.deadline_at == 0 || progress.ended_at != 0) return {};
  TRY_ASSIGN(const sys::Child child, in_context("back the deadline up", sys::fork_with()));
  if (child.pid == 0) ::_exit(keep_time(container) ? 0 : report::kStatusFailure);
  TRY_ASSIGN(container.record.timekeeper, sys::identify_process(child.pid));
  return container.folder.write_timekeeper(container.record.timekeeper);
}

Result<> post_timekeeper_if_it_lasts(Container& container) {
  if (!can_throttle(container.state)) return {};
  TRY_ASSIGN(const bool has_ended, sys::wait_readable(container.guardian, kGuardiansTurn));
  if (has_ended) return {};
  TRY_ASSIGN(const bool exists, container.folder.lock());
  Result<> posted = exists ? post_timekeeper(container) : Result<>();
  container.folder.unlock();
  return posted;
}

Result<> dismiss_timekeeper(const Container& container) {
  if (!container.is_of_this_boot || container.record.timekeeper.pid == 0) return {};
  TRY_ASSIGN(const auto alive, sys::open_process(container.record.timekeeper));
  if (alive) {
    if (auto sent = sys::send_signal(*alive, SIGKILL); !failed_with(sent, ESRCH)) TRY(std::move(sent));
    TRY(sys::wait_readable(*alive, std::nullopt));
  }
  ::waitpid(static_cast<pid_t>(container.record.timekeeper.pid), nullptr, WNOHANG);  // ours in a foreground run
  return {};
}

}  // namespace cordon::ops
