#include "ops/lifecycle.h"

#include <algorithm>
#include <csignal>
#include <unordered_set>

#include "launch/hooks.h"
#include "ops/describe.h"
#include "ops/reporting.h"
#include "ops/sealed_runs.h"
#include "ops/sealing.h"
#include "ops/timekeeper.h"
#include "plan/plan.h"
#include "sys/process.h"

namespace cordon::ops {
namespace {

constexpr Duration kTimeToDie = seconds(10);

Result<> kill_guardian(const Container& container) {
  if (!container.guardian) return {};
  if (!sys::wait_readable(container.guardian, Duration{}).value_or(false)) note_kill(container);
  if (auto sent = sys::send_signal(container.guardian, SIGKILL); !failed_with(sent, ESRCH)) TRY(std::move(sent));
  // A guardian that is frozen or throttled would not get to die.
  if (container.status != Status::kPaused && container.record.timekeeper.pid == 0) return {};
  return container.cgroup().kill_all(container.pid());
}

Result<> await_guardian(const Container& container) {
  if (!container.guardian) return {};
  TRY_ASSIGN(const bool ended, sys::wait_readable(container.guardian, kTimeToDie));
  if (ended) return {};
  return fail("stop container {}: process {} is still there {} after SIGKILL; try again", container.id.text(),
              container.pid(), kTimeToDie.text());
}

Result<> run_poststart_hooks(const Container& container) {
  if (container.state.poststart.empty()) return {};
  return launch::run_hooks("poststart", container.state.poststart,
                           hook_state(container.id, container.state, name_of(Status::kRunning), container.pid()));
}

// The runtime spec has the rest run when one fails.
void run_poststop_hooks(const Context& context, const Container& container) {
  for (const spec::Hook& hook : container.state.poststop) {
    const auto ran = launch::run_hooks("poststop", {&hook, 1},
                                       hook_state(container.id, container.state, name_of(Status::kStopped), 0));
    if (!ran) context.on_warning(ran.error().message);
  }
}

Result<> remove_all_but_state(const Context& context, Container& container) {
  TRY(kill_guardian(container));
  if (container.is_of_this_boot) TRY(container.cgroup().destroy(container.record.guardian.pid == 0));
  TRY(await_guardian(container));
  TRY(dismiss_timekeeper(container));
  run_poststop_hooks(context, container);
  return delist(container);
}

Result<> apply_limits(Container& container, cgroup::Cgroup& cgroup) {
  TRY(post_timekeeper(container));
  TRY(cgroup.update(container.state.limits));
  TRY(cgroup.verify(container.state.limits));
  TRY(container.folder.write_memory_notice(plan::memory_notice(container.state.limits)));
  return container.folder.write_state(container.state);
}

// An override names the effective value, which is no longer true once that limit has changed.
void forget_superseded(harden::Overrides& stored, const harden::Limits& before, const harden::Limits& after) {
  std::erase_if(stored, [&](const harden::Override& old) {
    return (old.field == "linux.resources.memory.limit" && before.memory != after.memory) ||
           (old.field == "linux.resources.pids.limit" && before.pids != after.pids) ||
           (old.field == "linux.resources.cpu.quota" && before.cpu_quota_us != after.cpu_quota_us);
  });
}

// One entry for each field, so that repeated updates do not grow the state.
void merge_overrides(harden::Overrides& stored, const harden::Overrides& added) {
  std::unordered_set<std::string_view> fields;
  for (const harden::Override& entry : added) fields.insert(entry.field);
  std::erase_if(stored, [&](const harden::Override& old) { return fields.contains(old.field); });
  stored.insert(stored.end(), added.begin(), added.end());
}

}  // namespace

Result<> stop(const Container& container) {
  TRY(kill_guardian(container));
  return await_guardian(container);
}

Result<> release(Container& container, launch::Gate& gate, bool in_foreground) {
  if (auto admitted = admit_for_release(container); !admitted) {
    container.state.refusal = admitted.error().message;
    std::ignore = container.folder.write_state(container.state);
    std::ignore = stop(container);
    container.folder.unlock();
    return admitted;
  }
  auto started = gate.open().and_then([&] { return in_foreground ? Result<>() : post_timekeeper(container); });
  container.folder.unlock();
  // The guardian is about to record that the command never ran.
  if (!started) std::ignore = sys::wait_readable(container.guardian, milliseconds(200));
  if (started) started = run_poststart_hooks(container);
  if (!started) std::ignore = stop(container);
  return started;
}

Result<> start(const Context& context, const ContainerId& id) {
  TRY_ASSIGN(Container container, find_and_lock(context, id));
  switch (container.status) {
    case Status::kCreated: break;
    case Status::kRunning: return fail("cannot start an already running container");
    case Status::kStopped: return fail("cannot start a container that has stopped");
    default: return fail("cannot start a container in the {} state", name_of(container.status));
  }
  auto found = launch::Gate::find_in(container.folder.fd());
  if (failed_with(found, ENXIO) || failed_with(found, ENOENT)) {
    return fail("cannot start a container that has stopped or is already running");
  }
  TRY_ASSIGN(launch::Gate gate, std::move(found));
  auto started = release(container, gate);
  if (started || !container.state.refusal.empty() || failed_with(started, EPIPE)) return started;
  // A hook failed, after which the runtime spec goes straight on to destroying the container.
  const auto removed = container.lock().and_then(
      [&](bool exists) { return exists ? tear_down(context, container, &started.error()) : Result<>(); });
  if (!removed) context.on_warning(removed.error().message);
  return started;
}

Result<> signal_first_process(const Container& container, int signal) {
  TRY_ASSIGN(const auto workload, sys::open_process(container.record.workload));
  if (!workload) return not_running(container.id);
  auto sent = sys::send_signal(*workload, signal);
  if (failed_with(sent, ESRCH)) return not_running(container.id);
  return sent;
}

// It takes no lock, so it also ends a container whose `start` hangs.
Result<> kill(const Context& context, const ContainerId& id, int signal, bool all) {
  TRY_ASSIGN(const Container container, find(context, id));
  if (all && container.status == Status::kStopped) return {};  // engines send this after every exit
  if (!container.guardian) return not_running(id);
  if (signal == SIGKILL) return kill_guardian(container);
  if (all) return container.cgroup().signal_all(signal, container.pid());
  return signal_first_process(container, signal);
}

Result<> pause(const Context& context, const ContainerId& id) {
  TRY_ASSIGN(const Container container, find_and_lock(context, id));
  if (!container.guardian) return not_running(id);
  if (container.status == Status::kPaused) return fail("container not running: {} is already paused", id.text());
  return container.cgroup().freeze();
}

Result<> resume(const Context& context, const ContainerId& id) {
  TRY_ASSIGN(const Container container, find_and_lock(context, id));
  if (container.status != Status::kPaused) {
    return fail("container not paused: {} is {}", id.text(), name_of(container.status));
  }
  cgroup::Cgroup cgroup = container.cgroup();
  // Otherwise the workload would race the guardian, which is spared so that it can report the deadline.
  if (container.is_past_deadline()) TRY(cgroup.signal_all(SIGKILL, container.pid()));
  return cgroup.thaw();
}

Result<> update(const Context& context, const ContainerId& id, const spec::Resources& requested) {
  TRY_ASSIGN(Container container, find_and_lock(context, id));
  if (!container.guardian) return not_running(id);
  store::State& state = container.state;
  TRY_ASSIGN(const policy::HostPolicy policy, policy_for_update(state));
  TRY_ASSIGN(const harden::OuterLimits outer, cgroup::read_outer_limits(state.cgroup));
  const harden::Limits previous = state.limits;
  harden::Overrides overrides;
  TRY_ASSIGN(state.limits, harden::harden_update(previous, requested, policy, outer, overrides));
  for (const std::string& field : requested.unapplied_fields) {
    const std::string name = field.starts_with("--") ? field : "linux.resources." + field;
    overrides.push_back({harden::Clause::kLimits, name, "set", "not applied", "Cordon does not support it"});
  }
  forget_superseded(state.overrides, previous, state.limits);
  merge_overrides(state.overrides, overrides);

  cgroup::Cgroup cgroup = container.cgroup();
  auto applied = apply_limits(container, cgroup);
  if (applied) {
    context.on_overrides(overrides);
  } else if (const auto restored = cgroup.update(previous); !restored) {
    applied.error().message += "; restore the earlier limits: " + restored.error().message;
  }
  return applied;
}

Result<> tear_down(const Context& context, Container& container, const Error* cause) {
  FinalReport report(context, container, cause);
  Result<> done = remove_all_but_state(context, container);
  report.store(done);  // ahead of the state, so that a crash cannot lose both
  if (done) {
    done = container.folder.remove();
    if (!done) report.store(done);
  }
  report.announce();
  return done;
}

Result<> remove(const Context& context, const ContainerId& id, bool force) {
  TRY_ASSIGN(auto container, look_up(context, id));
  bool exists = container.has_value();
  if (exists) {
    // Ahead of the lock, whose holder may be waiting on the container.
    if (force) TRY(container->status == Status::kCreating ? container->cgroup().kill_all() : kill_guardian(*container));
    TRY_ASSIGN(exists, container->lock());
  }
  if (!exists) return force ? Result<>() : does_not_exist(id);
  if (!force && (container->status == Status::kRunning || container->status == Status::kPaused)) {
    return fail("cannot delete container {} that is not stopped: {}", id.text(), name_of(container->status));
  }
  return tear_down(context, *container);
}

}  // namespace cordon::ops
