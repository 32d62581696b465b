#include "ops/invocation.h"

#include <linux/mount.h>
#include <linux/sched.h>
#include <sys/random.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "harden/cgroup_units.h"
#include "ops/host_policy_file.h"
#include "ops/run_layout.h"
#include "ops/shared_terminal.h"
#include "policy/contract.h"
#include "spec/parse.h"
#include "sys/file.h"
#include "sys/places.h"

namespace cordon::ops {
namespace {

using policy::RunPolicy;

spec::Mount mount_for(const std::string& path, survey::Access access) {
  if (access == survey::Access::kTmpfs) return {.destination = path, .type = "tmpfs"};
  const uint64_t attributes = access == survey::Access::kReadWrite ? 0 : MOUNT_ATTR_RDONLY;
  return {path, "bind", path, {.bind = true, .recursive = true, .attributes = attributes}};
}

std::vector<std::string> arguments_of(const policy::RunRequest& request) {
  if (!request.policy.shell.value_or(false)) return request.command;
  if (request.command.empty()) return {"/bin/sh"};
  return {"/bin/sh", "-c", "--", join(request.command, " ")};
}

spec::User own_user() {
  const mode_t mask = ::umask(0);
  ::umask(mask);
  return {.uid = ::geteuid(), .gid = ::getegid(), .umask = mask};
}

spec::Invocation exceptions_of(const RunPolicy& policy) {
  spec::Invocation invocation{.grace = {policy.limit_grace.value_or(Duration{}), policy.signal_grace},
                              .terminal_streams = find_terminal_streams(),
                              .has_controlling_terminal = !policy.new_session.value_or(false),
                              .is_quiet = policy.quiet.value_or(false)};
  if (policy.allow_network.value_or(false)) invocation.network.emplace();
  if (policy.enforcement == policy::Enforcement::kWatchdog) invocation.watchdog.emplace();
  if (policy.wait_for == policy::WaitFor::kWorkload) invocation.descendants.emplace();
  return invocation;
}

spec::Spec spec_for(const policy::RunRequest& request, RunView& view) {
  spec::Spec spec{.oci_version = std::string(spec::kOciVersion),
                  .root_read_only = true,
                  .process = {.args = arguments_of(request),
                              .env = std::move(view.environment),
                              .cwd = view.working_folder,
                              .user = own_user(),
                              .no_new_privileges = true},
                  .masked_paths = std::move(view.layout.masks)};
  for (const uint64_t kind : {CLONE_NEWNET, CLONE_NEWPID, CLONE_NEWIPC, CLONE_NEWUTS, CLONE_NEWNS}) {
    spec.namespaces.push_back({kind});
  }
  for (const auto& [path, access] : view.layout.mounts) spec.mounts.push_back(mount_for(path, access));
  spec::Invocation& invocation = spec.invocation.emplace(exceptions_of(request.policy));
  invocation.links = std::move(view.layout.links);
  spec.process.terminal = std::ranges::count(invocation.terminal_streams, true) != 0;
  return spec;
}

// A budget is a request, and also the ceiling where no administrator wrote one.
void apply_budgets(const RunPolicy& policy, bool is_sealed, Job& job) {
  policy::Ceilings& ceilings = job.policy.ceilings;
  spec::Resources& resources = job.spec.resources;
  if (policy.memory) {
    resources.memory_limit = static_cast<int64_t>(policy.memory->count);
    ceilings.memory = ceilings.memory.value_or(*policy.memory);
  }
  if (policy.pids) {
    resources.pids_limit = static_cast<int64_t>(*policy.pids);
    ceilings.pids = ceilings.pids.value_or(*policy.pids);
  }
  if (policy.cpus) {
    const int64_t millicpus = std::llround(*policy.cpus * 1000);
    resources.cpu_period = harden::kDefaultPeriod;
    resources.cpu_quota = millicpus * int64_t{harden::kDefaultPeriod} / 1000;
    ceilings.millicpus = ceilings.millicpus.value_or(millicpus);
  }
  if (!policy.deadline && (ceilings.deadline || is_sealed)) return;
  const Duration deadline = policy.deadline.value_or(policy::kBuiltInDeadline);
  set_deadline(job, deadline);
  const Duration grace = policy.limit_grace.value_or(Duration{});
  ceilings.deadline = ceilings.deadline.value_or(Duration{deadline.nanoseconds + grace.nanoseconds});
}

Result<> apply_host_policy(const policy::RunRequest& request, Invocation& invocation) {
  Job& job = invocation.job;
  TRY_ASSIGN(job.policy, load_host_policy(""));
  std::ranges::copy(invocation.unwalked, std::back_inserter(job.policy.unwalked_read_only_trees));
  apply_budgets(request.policy, !request.contract.empty(), job);
  return {};
}

// A user with no login session has no runtime folder.
Result<std::string> find_state_folder() {
  if (!sys::is_rootless() || ::access(sys::user_runtime_folder().c_str(), W_OK) == 0) return sys::state_folder();
  std::string folder = cordon::format("/tmp/cordon-{}", sys::outer_uid());
  TRY(sys::make_folders(folder, 0700));
  TRY_ASSIGN(const sys::Status status, sys::open(folder, O_PATH | O_NOFOLLOW).and_then(sys::status_of));
  if (S_ISDIR(status.st_mode) && status.st_uid == ::geteuid() && (status.st_mode & 077) == 0) return folder;
  return fail("keep state in {}: it is not a private folder of yours; set XDG_RUNTIME_DIR to one", quote(folder));
}

}  // namespace

void set_deadline(Job& job, Duration deadline) { job.spec.annotations["dev.cordon.deadline"] = deadline.text(); }

Result<ContainerId> fresh_run_id() {
  uint64_t random = 0;
  TRY(sys::check(::getrandom(&random, sizeof random, GRND_INSECURE), "name the run"));
  return ContainerId::parse(cordon::format("run-{:016x}", random));
}

Result<Invocation> make_invocation(const policy::RunRequest& request) {
  auto view = view_for(request);
  if (view && request.command.empty() && !request.policy.shell.value_or(false)) {
    view = fail("no command was given; see cordon --help");
  }
  if (!view) return Failure(Error{std::move(view.error().message), view.error().code, policy::kStatusUsage});
  TRY_ASSIGN(ContainerId id, fresh_run_id());
  Invocation invocation{.job = {.id = std::move(id), .spec = spec_for(request, *view)}};
  Job& job = invocation.job;
  invocation.unwalked = std::move(view->layout.unwalked);
  if (!request.contract.empty()) job.spec.annotations.emplace(policy::kContractAnnotation, request.contract);
  TRY(apply_host_policy(request, invocation));
  TRY_ASSIGN(invocation.context.root, find_state_folder());
  invocation.context.driver = cgroup::host_driver();
  return invocation;
}

Result<> prepare_next_attempt(const policy::RunRequest& request, Invocation& invocation) {
  // systemd may not have forgotten the last attempt's scope yet.
  TRY_ASSIGN(const ContainerId name, fresh_run_id());
  invocation.job.spec.cgroups_path =
      (invocation.context.driver == cgroup::Driver::kSystemd ? ":cordon:" : "cordon-") + name.text();
  return apply_host_policy(request, invocation);
}

}  // namespace cordon::ops
