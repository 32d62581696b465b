#include "ops/exec.h"

#include "harden/harden.h"
#include "ops/container.h"
#include "ops/foreground.h"

namespace cordon::ops {
namespace {

Failure stopped(const ContainerId& id) {
  return prefixed("cannot exec in a stopped container", not_running(id).value());
}

// A pidfd of the first process, whose namespaces the new one joins.
Result<sys::Fd> open_workload(const Container& container) {
  if (container.status == Status::kPaused) return fail("cannot exec in a paused container; resume it first");
  if (container.status == Status::kCreating) return fail("cannot exec in a container that is still being created");
  if (container.status == Status::kCreated) {
    return fail("cannot exec in a container that has not started, as its deadline is not running; start it first");
  }
  if (!container.guardian || container.is_past_deadline()) return stopped(container.id);
  if (container.state.is_sandbox) return fail("cannot exec in a Pod's sandbox, as it has no deadline");
  if (container.state.seal) return fail("cannot exec in a sealed container, as its grant approves one command");
  TRY_ASSIGN(auto workload, sys::open_process(container.record.workload));
  if (!workload) return stopped(container.id);
  return std::move(*workload);
}

Result<int> follow(const sys::Child& child, Connection& connection, std::optional<Foreground>& foreground) {
  TRY_ASSIGN(sys::Fd terminal, connection.take_terminal());
  TRY(connection.announce(child));
  if (!foreground) return 0;
  return foreground->wait(child, std::move(terminal),
                          [&](int signal) { std::ignore = sys::send_signal(child.pidfd, signal); });
}

}  // namespace

Result<> prepare_to_exec(int preserved_fds) {
  TRY(launch::check_inherited_fds(preserved_fds));
  return launch::shield_runtime();
}

// It takes no lock: the workload can delay an `exec`, and must not delay `pause` or `delete` through it.
Result<int> exec(const Context& context, const ExecJob& job) {
  TRY_ASSIGN(const Container container, find(context, job.id));
  TRY_ASSIGN(const sys::Fd workload, open_workload(container));
  const auto workload_pid = static_cast<pid_t>(container.record.workload.pid);

  TRY_ASSIGN(spec::Process requested, job.process(container.state));
  TRY_ASSIGN(Connection connection, Connection::make(job.connection, requested, !job.detach));
  TRY_ASSIGN(const harden::ProcessFacts facts, survey::survey_exec(requested, workload_pid));
  TRY_ASSIGN(const auto process, harden::harden_exec(requested, container.state.exec_defaults, facts));
  TRY_ASSIGN(const seccomp::Filter filter, seccomp::decode(container.state.filter));
  TRY_ASSIGN(cgroup::Entrance entrance, container.cgroup().entrance());

  std::optional<Foreground> foreground;
  if (!job.detach) foreground.emplace();
  TRY_ASSIGN(const sys::Child child, launch::exec({.process = process,
                                                   .filter = filter,
                                                   .entrance = std::move(entrance),
                                                   .workload = workload,
                                                   .workload_pid = workload_pid,
                                                   .attachment = connection.attachment()}));
  auto status = follow(child, connection, foreground);
  if (status) {
    context.on_overrides(process.overrides());
    return status;
  }
  connection.retract();
  if (sys::send_signal(child.pidfd, SIGKILL)) std::ignore = sys::wait_for_exit(child.pid);
  return status;
}

}  // namespace cordon::ops
