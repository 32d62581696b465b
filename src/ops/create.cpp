#include "ops/create.h"

#include <sys/wait.h>

#include "harden/harden.h"
#include "ops/attendant.h"
#include "ops/caller.h"
#include "ops/clock.h"
#include "ops/describe.h"
#include "ops/exec.h"
#include "ops/foreground.h"
#include "ops/lifecycle.h"
#include "ops/reporting.h"
#include "ops/sealed_runs.h"
#include "ops/sealing.h"
#include "ops/timekeeper.h"
#include "plan/explain.h"
#include "report/conclude.h"
#include "survey/audit.h"
#include "sys/places.h"

namespace cordon::ops {
namespace {

// All that can be judged and worked out without making anything.
struct Prepared {
  cgroup::Location location;
  survey::Handles handles;
  plan::Plan plan;
  std::vector<report::Workspace> workspaces;
  seccomp::Filter filter;
};

Result<Prepared> prepare(const Context& context, const Job& job) {
  const bool is_sampled = job.spec.invocation && job.spec.invocation->watchdog;
  auto located = is_sampled ? cgroup::Location{} : cgroup::locate(job.spec.cgroups_path, job.id, context.driver);
  // The cgroup of a container that has this id is in use, but the id is the cause.
  if (!located && store::Folder::find(context.root, job.id).value_or(std::nullopt))
    return store::already_exists(job.id);
  TRY_ASSIGN(cgroup::Location location, std::move(located));
  TRY_ASSIGN(const harden::OuterLimits outer, cgroup::read_outer_limits(location));
  TRY_ASSIGN(survey::Survey survey, survey::survey_host(job.spec, job.policy, outer, context.root));
  TRY_ASSIGN(auto hardened, harden::harden(job.spec, job.policy, survey.facts));
  auto workspaces = survey::baseline_of(*hardened, survey, job.policy);
  Prepared prepared{std::move(location), std::move(survey.handles), plan::Plan(std::move(hardened)),
                    std::move(workspaces)};
  if (prepared.plan->seccomp) {
    TRY_ASSIGN(prepared.filter, seccomp::compile(*prepared.plan->seccomp, sys::cache_folder()));
  }
  return prepared;
}

Result<store::State> initial_state(const Job& job, const Prepared& prepared) {
  const plan::Plan& plan = prepared.plan;
  TRY_ASSIGN(std::string this_boot, boot_id());
  return store::State{.oci_version = job.spec.oci_version,
                      .bundle = job.bundle,
                      .rootfs = job.spec.root_path,
                      .annotations = job.spec.annotations,
                      .created = timestamp_now(),
                      .boot_id = std::move(this_boot),
                      .owner = sys::outer_uid(),
                      .host_policy = job.host_policy_file,
                      .is_sandbox = plan.is_sandbox(),
                      .cgroup = prepared.location,
                      .limits = plan->limits,
                      .overrides = plan.overrides(),
                      .exec_defaults = plan->exec_defaults,
                      .filter = seccomp::encode(prepared.filter),
                      .poststart = plan->hooks.poststart,
                      .poststop = plan->hooks.poststop};
}

store::Origin origin_of(const Job& job, Prepared& prepared, std::string history, bool deletes_itself) {
  store::Origin origin{.workspaces = std::move(prepared.workspaces),
                       .history = std::move(history),
                       .keeper = deletes_itself ? ::getpid() : ::getppid(),
                       .created_at = sys::time_since_boot().nanoseconds,
                       .pid_namespace = sys::own_pid_namespace()};
  const std::vector<std::string>& args = prepared.plan->process.args;
  if (!args.empty()) origin.program = report::program_name(args.front());
  if (const auto deadline = plan::deadline_of(prepared.plan)) origin.deadline_ns = deadline->nanoseconds;
  if (const auto& invocation = prepared.plan->invocation)
    origin.grace_ns = invocation->grace.after_deadline.nanoseconds;
  if (!deletes_itself && job.connection.pid_file.starts_with('/')) origin.pid_file = job.connection.pid_file;
  return origin;
}

enum class Mode { kCreate, kDetach, kForeground };

// One container, from the claim of its id until it is handed over or undone.
class Creation {
 public:
  Creation(const Context& context, Mode mode, bool keep = false) : context_(context), mode_(mode), keep_(keep) {}

  Result<> make(Job& job, launch::PrivateNetwork& network) {
    auto prepared = claim(job);
    if (!prepared) {
      report_refusal(context_, job.id, prepared.error());
      return forward_failure(prepared.error());
    }
    note_root(context_, *container_);
    if (auto built = build(*prepared, network); !built) return undo(std::move(built.error()));
    report_beginning(context_, *container_);
    context_.on_overrides(container_->state.overrides);
    return {};
  }

  Result<RunOutcome> wait() {
    if (auto posted = post_timekeeper_if_it_lasts(*container_); !posted) return undo(std::move(posted.error()));
    const auto forward = [&](int signal) { std::ignore = signal_first_process(*container_, signal); };
    auto status = attendant_ != nullptr ? attendant_->wait()
                                        : foreground_->wait(launched_->guardian(), std::move(terminal_), forward);
    if (!status) return undo(std::move(status.error()));
    container_->guardian.reset();
    container_->record = container_->folder.read_record().value_or(container_->record);
    const report::Progress progress = container_->record.progress;
    return RunOutcome{*status, progress, keep_ ? Result<>() : clean_up()};
  }

 private:
  Result<Prepared> claim(Job& job) {
    TRY_ASSIGN(connection_, Connection::make(job.connection, job.spec.process, mode_ == Mode::kForeground));
    std::string history = prepare_history();
    TRY_ASSIGN(auto seal, admit(job.spec, job.policy));
    TRY_ASSIGN(Prepared prepared, prepare(context_, job));
    TRY_ASSIGN(store::State state, initial_state(job, prepared));
    state.seal = std::move(seal);
    state.origin = origin_of(job, prepared, std::move(history), mode_ == Mode::kForeground && !keep_);
    attendant_ = job.attendant;
    if (mode_ == Mode::kForeground && attendant_ == nullptr) foreground_.emplace();
    TRY_ASSIGN(store::Folder folder, store::Folder::claim(context_.root, job.id));
    container_.emplace(Container{job.id, std::move(folder), std::move(state)});
    return prepared;
  }

  Result<> build(Prepared& prepared, launch::PrivateNetwork& network) {
    Container& container = *container_;
    TRY(container.folder.write_state(container.state));  // first, so that `delete` finds whatever follows
    TRY(enlist(context_, container));
    TRY_ASSIGN(launch::Gate gate,
               mode_ == Mode::kCreate ? launch::Gate::make_in(container.folder.fd()) : launch::Gate::make_private());
    TRY(launch_at(gate, prepared, network));
    TRY_ASSIGN(terminal_, connection_->take_terminal());
    TRY(connection_->announce(launched_->guardian()));
    TRY(launched_->commit());
    if (attendant_ != nullptr) attendant_->meet(*launched_, std::move(terminal_));
    if (mode_ != Mode::kCreate) return release(container, gate, mode_ == Mode::kForeground);
    container.folder.unlock();
    return {};
  }

  Result<> launch_at(launch::Gate& gate, Prepared& prepared, launch::PrivateNetwork& network) {
    Container& container = *container_;
    cgroup::Cgroup cgroup = container.cgroup();
    container.is_of_this_boot = true;
    const auto state_for_hooks = [&](std::string_view status, pid_t pid) {
      return hook_state(container.id, container.state, status, pid);
    };
    TRY_ASSIGN(launched_, launch::launch({.plan = prepared.plan,
                                          .handles = std::move(prepared.handles),
                                          .filter = prepared.filter,
                                          .cgroup = cgroup,
                                          .network = network,
                                          .gate = gate,
                                          .run_record = container.folder.record_fd(),
                                          .attachment = connection_->attachment(),
                                          .foreground = mode_ == Mode::kForeground,
                                          .hook_state = state_for_hooks}));
    TRY_ASSIGN(container.guardian, sys::duplicate(launched_->guardian().pidfd));
    TRY_ASSIGN(container.record, container.folder.read_record());
    container.status = Status::kCreated;
    return {};
  }

  // Someone may have deleted the container, and then its id and its cgroup may be another's.
  Result<> clean_up(const Error* cause = nullptr) {
    TRY_ASSIGN(const bool exists, container_->folder.lock());
    return exists ? tear_down(context_, *container_, cause) : Result<>();
  }

  Failure undo(Error cause) {
    connection_->retract();
    if (const auto cleaned = clean_up(&cause); !cleaned) {
      cause.message += cordon::format("; clean-up failed too, so run `delete --force {}`: {}", container_->id.text(),
                                      cleaned.error().message);
    }
    if (launched_) ::waitpid(launched_->guardian().pid, nullptr, WNOHANG);
    return Failure(std::move(cause));
  }

  const Context& context_;
  Mode mode_;
  bool keep_;
  std::optional<Foreground> foreground_;
  Attendant* attendant_ = nullptr;
  std::optional<Connection> connection_;
  std::optional<Container> container_;
  std::optional<launch::Launched> launched_;
  sys::Fd terminal_;
};

}  // namespace

Result<> prepare_to_launch(int preserved_fds) {
  TRY(prepare_to_exec(preserved_fds));
  if (::geteuid() != 0) std::ignore = caller_uid();  // while the kernel can still say it plainly
  return launch::gain_namespace_privilege();
}

Result<plan::Plan> make_plan(const Context& context, Job job) {
  TRY(admit(job.spec, job.policy));
  TRY_ASSIGN(Prepared prepared, prepare(context, job));
  return std::move(prepared.plan);
}

Result<> create(const Context& context, Job job, launch::PrivateNetwork& network) {
  return Creation(context, Mode::kCreate).make(job, network);
}

Result<> run_detached(const Context& context, Job job, launch::PrivateNetwork& network) {
  return Creation(context, Mode::kDetach).make(job, network);
}

Result<RunOutcome> run(const Context& context, Job job, launch::PrivateNetwork& network, bool keep) {
  Creation creation(context, Mode::kForeground, keep);
  TRY(creation.make(job, network));
  return creation.wait();
}

}  // namespace cordon::ops
