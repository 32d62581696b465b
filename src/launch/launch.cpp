#include "launch/launch.h"

#include <csignal>
#include <cstddef>

#include "launch/bind_mount.h"
#include "launch/birth.h"
#include "launch/channel.h"
#include "launch/confine.h"
#include "launch/hooks.h"
#include "launch/host_network.h"
#include "launch/shield.h"
#include "launch/steps.h"
#include "sys/cpus.h"
#include "sys/file.h"

namespace cordon::launch {
namespace {

// The runtime's side of a launch, once the guardian exists.
struct Oversight {
  Request& request;
  const sys::Child& guardian;
  sys::BorrowedFd guardian_channel;
  sys::BorrowedFd workload_channel;
  bool guardian_waits;
  std::vector<sys::Fd> cgroup_tasks;
  pid_t workload = 0;
  std::string membership;  // before the hooks
  Watchdog watchdog;
};

Result<Birth> prepare(Request& request) {
  const harden::Container& container = *request.plan;
  Birth birth{request};
  if (request.handles.root) {
    TRY_ASSIGN(birth.trees.root, in_context("root.path", prepare_root(request.handles.root)));
  }
  auto network = request.network.take();
  if (!container.namespaces.user) {
    TRY_ASSIGN(birth.network, std::move(network));
  }
  if (container.uses_host_network()) {
    TRY_ASSIGN(birth.trees.sysfs, new_sysfs_of(birth.network));
  }
  TRY_ASSIGN(birth.trees.binds, prepare_binds(container, request.handles.sources));
  request.handles = {};
  TRY_ASSIGN(birth.guardian_channel, sys::make_packet_pair());
  TRY_ASSIGN(birth.workload_channel, sys::make_packet_pair());
  birth.guardian_waits = container.namespaces.user || (!container.is_sampled() && request.cgroup.needs_adoption());
  return birth;
}

Result<> place_guardian(Oversight& oversight) {
  if (!oversight.guardian_waits) return {};
  const auto& user = oversight.request.plan->namespaces.user;
  const pid_t pid = oversight.guardian.pid;
  if (user && user->path.empty()) TRY(in_context("linux.uidMappings", sys::write_id_maps(pid, user->uids, user->gids)));
  if (oversight.request.cgroup.needs_adoption()) TRY(oversight.request.cgroup.adopt(pid));
  return send(oversight.guardian_channel, Message::kProceed);
}

Result<> complete_cgroup(Oversight& oversight) {
  TRY_ASSIGN(oversight.cgroup_tasks, oversight.request.cgroup.complete(oversight.request.plan->limits));
  return {};
}

Result<> meet_workload(Oversight& oversight) {
  TRY_ASSIGN(const sys::Packet hello, expect(oversight.workload_channel, Message::kHello));
  oversight.workload = hello.sender;
  return apply_host_settings(oversight.workload, oversight.request.plan->process);
}

Result<> admit_workload(Oversight& oversight) {
  TRY_ASSIGN(std::vector<cgroup::View> views, oversight.request.cgroup.views());
  std::string names;
  std::vector<int> trees;
  for (cgroup::View& view : views) {
    TRY_ASSIGN(view.folder, sys::clone_tree(view.folder, sys::Depth::kTop));
    TRY(sys::isolate_tree(view.folder, MountLedger::kStrictest | MOUNT_ATTR_NOEXEC));
    names.append(view.controllers).append(" ");
    trees.push_back(view.folder.get());
  }
  return CgroupMessage::send(oversight.workload_channel, oversight.cgroup_tasks, names, trees);
}

Result<> admit_guardian(Oversight& oversight) {
  const Request& request = oversight.request;
  TRY_ASSIGN(const cgroup::Watch watch,
             request.plan->is_sampled() ? oversight.watchdog.watch() : request.cgroup.watch());
  std::vector files{watch.memory_event.get(), watch.oom_counter.get(), watch.cpu_quota.get(),
                    (watch.memory_limit ? watch.memory_limit : watch.parents_memory_event).get()};
  for (const sys::Fd& file : watch.totals) files.push_back(file.get());
  return CgroupMessage::send(oversight.guardian_channel, oversight.cgroup_tasks, watch.no_quota, files);
}

// Of every hierarchy, as on v1 a process can leave one and stay in the others.
Result<std::string> read_membership(const Oversight& oversight) {
  TRY_ASSIGN(const std::string guardian,
             sys::read_file(sys::kCwd, cordon::format("/proc/{}/cgroup", oversight.guardian.pid)));
  TRY_ASSIGN(const std::string workload,
             sys::read_file(sys::kCwd, cordon::format("/proc/{}/cgroup", oversight.workload)));
  return guardian + workload;
}

Result<> run_runtime_hooks(Oversight& oversight) {
  const Request& request = oversight.request;
  if (!request.plan.has_create_hooks()) return {};
  TRY(await(oversight.workload_channel, Message::kBuilt));
  TRY_ASSIGN(oversight.membership, read_membership(oversight));
  const std::string state = request.hook_state("created", oversight.guardian.pid);
  TRY(run_hooks("prestart", request.plan->hooks.prestart, state, {oversight.guardian.pidfd}));
  TRY(run_hooks("createRuntime", request.plan->hooks.create_runtime, state, {oversight.guardian.pidfd}));
  return send(oversight.workload_channel, Message::kProceed);
}

Result<> expect_in_cgroup(const Oversight& oversight) {
  TRY_ASSIGN(const std::string membership, read_membership(oversight));
  if (membership == oversight.membership) return {};
  return fail("a hook moved the container out of its cgroup; remove it");
}

// After the last hook. Without hooks the limits are read back while the workload is still busy.
Result<> verify_and_record(Oversight& oversight) {
  const Request& request = oversight.request;
  const bool has_hooks = request.plan.has_create_hooks();
  if (has_hooks)
    TRY(await(oversight.workload_channel, Message::kReady).and_then([&] { return expect_in_cgroup(oversight); }));
  if (!request.plan->is_sampled()) TRY(in_context("verify the limits", request.cgroup.verify(request.plan->limits)));
  std::array<ProcessId, 2> processes;
  TRY_ASSIGN(processes[0], sys::identify_process(oversight.guardian.pid));
  TRY_ASSIGN(processes[1], sys::identify_process(oversight.workload));
  if (!has_hooks) TRY(await(oversight.workload_channel, Message::kReady));
  return sys::check(
      ::pwrite(request.run_record.get(), &processes, sizeof processes, offsetof(report::RunRecord, guardian)),
      "store the container's pids");
}

Result<> await_guardian(Oversight& oversight) { return await(oversight.guardian_channel, Message::kReady); }

Result<> start_watchdog(Oversight& oversight) {
  TRY_ASSIGN(const sys::Packet packet, expect(oversight.workload_channel, Message::kProc));
  if (packet.fds.empty()) return fail("the container's procfs did not arrive");
  return oversight.watchdog.start(packet.fds.front(), oversight.guardian.pidfd, oversight.request.plan->limits);
}

constexpr Step<Oversight> kSampledSteps[] = {
    {"", meet_workload},
    {"", [](Oversight& oversight) { return CgroupMessage::send(oversight.workload_channel, {}, "", {}); }},
    {"", admit_guardian},
    {"", start_watchdog},
    {"", await_guardian},
    {"", verify_and_record},
};

constexpr Step<Oversight> kSteps[] = {
    {"", place_guardian}, {"", complete_cgroup}, {"", meet_workload},     {"", admit_workload},
    {"", admit_guardian}, {"", await_guardian},  {"", run_runtime_hooks}, {"", verify_and_record},
};

// What we saw may be only the echo of a child's failure, whose own words are better.
Error end_and_explain(const Oversight& oversight, Error seen) {
  static_cast<void>(sys::send_signal(oversight.guardian.pidfd, SIGKILL));
  static_cast<void>(sys::wait_for_exit(oversight.guardian.pid));
  if (seen.code != EPIPE && seen.code != ECONNRESET && seen.code != ESRCH && seen.code != ENOENT) return seen;
  for (const sys::BorrowedFd channel : {oversight.workload_channel, oversight.guardian_channel}) {
    for (auto packet = sys::receive_packet(channel); packet && !packet->data.empty();
         packet = sys::receive_packet(channel)) {
      const Result<> failure = decode_failure(packet->data);
      if (!failure && failure.error().code != EPIPE) return failure.error();
    }
  }
  return seen;
}

}  // namespace

Result<> Launched::commit() { return in_context("commit the container", send(channel_, Message::kProceed)); }

Result<Launched> launch(Request request) {
  if (!is_shielded()) return fail("start a container: the runtime's program file is not protected");
  const bool is_sampled = request.plan->is_sampled();
  TRY_ASSIGN(const sys::Fd cgroup, is_sampled ? sys::Fd() : request.cgroup.reserve());
  TRY_ASSIGN(Birth birth, prepare(request));
  TRY_ASSIGN(sys::Child guardian, spawn_guardian(birth, cgroup));
  // These are the container's now, and its death must read as their end.
  birth.guardian_channel.far.reset();
  birth.workload_channel.far.reset();
  request.gate.guardian_waits.reset();
  request.gate.workload_reports.reset();
  birth.trees = {};
  release_program_mount();
  sys::step_aside();

  Oversight oversight{request, guardian, birth.guardian_channel.near, birth.workload_channel.near,
                      birth.guardian_waits};
  if (Result<> done = is_sampled ? run_steps(kSampledSteps, oversight) : run_steps(kSteps, oversight); !done)
    return Failure(end_and_explain(oversight, std::move(done.error())));
  return Launched(std::move(guardian), std::move(birth.guardian_channel.near), std::move(oversight.watchdog));
}

}  // namespace cordon::launch
