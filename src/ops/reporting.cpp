#include "ops/reporting.h"

#include <algorithm>
#include <cstddef>

#include "base/path.h"
#include "guardian/totals.h"
#include "ops/clock.h"
#include "plan/explain.h"
#include "report/conclude.h"
#include "store/history.h"
#include "sys/places.h"
#include "sys/process.h"

namespace cordon::ops {
namespace {

using report::Report;

store::History history_of(const Container& container) {
  const std::string& folder = container.state.origin.history;
  return store::History(folder.empty() ? store::History::own_folder() : folder);
}

void warn_of(const Context& context, const Result<>& stored) {
  if (!stored) context.on_warning("the report was not stored: " + stored.error().message);
}

Report outline_of(const Container& container) {
  const store::State& state = container.state;
  Report report{.id = container.id.text(),
                .root = path::clean(path::parent(container.folder.path())),
                .program = state.origin.program,
                .overall = {.created = state.created.empty() ? timestamp_now() : state.created},
                .overrides = state.overrides,
                .workspaces = state.origin.workspaces};
  if (state.created.empty()) return report;  // `create` died before it had stored anything
  if (const auto& seal = state.seal) {
    report.contract = {seal->contract.grant, seal->contract.revision, seal->contract.epoch, seal->caller,
                       seal->workload};
  }
  const auto deadline = state.origin.deadline_ns;
  report.limits = plan::limits_of(state.limits, deadline ? std::optional(Duration{*deadline}) : std::nullopt);
  if (state.cgroup.folders.empty()) report.limits->enforcement = report::Enforcement::kWatchdog;
  return report;
}

// The guardian knows only that it was abandoned or killed. The cause says why.
void explain_by(const Error& cause, const report::Progress& progress, Report& report) {
  report::Attempt attempt = report::not_started(cause);
  if (progress.started_at != 0 && progress.ending != report::Ending::kNotStarted) {
    attempt.outcome = report::Outcome::kFailed;
    attempt.usage = report.overall.usage;
  }
  report::set_only_attempt(report, std::move(attempt));
}

}  // namespace

bool is_in_sight(const Container& container) {
  return !container.is_of_this_boot || container.state.origin.pid_namespace == sys::own_pid_namespace();
}

report::Usage usage_of(const Container& container) {
  const auto copies = [&] { return container.folder.read_totals(); };
  const cgroup::Usage used = container.cgroup().totals(copies);
  return {.cpu_time = used.cpu_time,
          .user_time = used.user_time,
          .system_time = used.system_time,
          .throttled_time = used.throttled_time,
          .peak_memory = used.peak_memory,
          .throttled_periods = used.throttled_periods,
          .peak_pids = used.peak_pids,
          .refused_forks = used.refused_forks,
          .oom_kills = used.oom_kills};
}

Report report_of(const Container& container, const report::Usage& usage) {
  Report report = outline_of(container);
  report.running = container.guardian && container.record.progress.ending == report::Ending::kNone;
  const std::string& refusal = container.state.refusal;
  report::set_only_attempt(report, refusal.empty()
                                       ? report::conclude({container.record, report.running, sys::time_since_boot(),
                                                           usage, container.state.limits.memory})
                                       : report::not_started({refusal}));
  return report;
}

std::string prepare_history() {
  std::string folder = store::History::own_folder();
  // No mount may hold root's, whether or not it exists. A failure shows when the report is stored.
  if (sys::is_rootless()) std::ignore = store::History(folder).make();
  return folder;
}

void note_root(const Context& context, const Container& container) {
  // The default root is always searched. A failure shows when the report is stored, which names the root too.
  if (context.root != sys::state_folder()) std::ignore = history_of(container).note_root(context.root);
}

void report_beginning(const Context& context, const Container& container) {
  Report report = outline_of(container);
  report::set_only_attempt(report, {.detail = "Cordon did not see its end: its state was lost, as in a reboot"});
  // A foreground run warns once, at its end, and not into the workload's output.
  if (auto stored = history_of(container).add(report); container.state.origin.keeper != ::getpid()) {
    warn_of(context, stored);
  }
}

void report_refusal(const Context& context, const ContainerId& id, const Error& cause) {
  Report report{.id = id.text(),
                .root = path::clean(context.root),
                .overall = {.created = timestamp_now()},
                .clean_up = report::CleanUp::kComplete};
  report::set_only_attempt(report, report::not_started(cause));
  context.on_report(report);
  // It would hide the report of the container that has this id. A warning would hide the cause from an engine.
  if (store::Folder::find(context.root, id).value_or(std::nullopt)) return;
  std::ignore = store::History(store::History::own_folder()).add(report);
}

void note_kill(const Container& container) {
  const auto record = container.folder.open_record_to_write();
  if (!record) return;
  const int64_t now = sys::time_since_boot().nanoseconds;
  if (::pwrite(record->get(), &now, sizeof now, offsetof(report::RunRecord, killed_at)) < 0) return;
  guardian::Totals files;
  const std::vector<sys::Fd> opened = container.cgroup().open_totals();
  std::ranges::copy(opened, files.begin());
  guardian::copy_totals(files, *record);
}

FinalReport::FinalReport(const Context& context, Container& container, const Error* cause)
    : context_(context), container_(container), cause_(cause), usage_(usage_of(container)) {}

void FinalReport::store(const Result<>& clean_up) {
  container_.record = container_.folder.read_record().value_or(container_.record);
  // An earlier `delete` stored the report, and died while it removed the folder.
  if (container_.state.created.empty() && (container_.record.guardian.pid != 0 || !container_.folder.record_fd()))
    return;
  if (!report_) {
    if (clean_up) container_.guardian.reset();
    report_ = report_of(container_, usage_);
    report_->running = false;
    if (cause_ != nullptr) explain_by(*cause_, container_.record.progress, *report_);
  }
  report_->clean_up = clean_up ? report::CleanUp::kComplete : report::CleanUp::kIncomplete;
  report_->clean_up_error = clean_up ? "" : clean_up.error().message;
  if (auto stored = history_of(container_).add(*report_); cause_ == nullptr) warn_of(context_, stored);
}

void FinalReport::announce() const {
  if (report_) context_.on_report(*report_);
}

}  // namespace cordon::ops
