#include "ops/run_report.h"

#include "ops/invocation.h"
#include "ops/reporting.h"
#include "report/conclude.h"
#include "sys/places.h"

namespace cordon::ops {

using report::Outcome;

Result<RunReport> RunReport::open(const std::optional<std::string>& path) {
  RunReport made;
  if (path) {
    TRY_ASSIGN(made.file_, ReportFile::open(*path));
  }
  return made;
}

void RunReport::note_failure(const Error& cause) {
  if (report_.attempts.empty()) {
    const Context context{.root = sys::state_folder(), .on_report = [&](const report::Report& only) { add(only); }};
    if (const auto id = fresh_run_id()) report_refusal(context, *id, cause);
    return;
  }
  report::Attempt& overall = report_.overall;
  if (report_.clean_up == report::CleanUp::kIncomplete || overall.status == cause.status) return;
  overall.outcome = Outcome::kFailed;
  overall.status = cause.status;
  overall.detail = report::not_started(cause).detail;
}

// The status differs from the last attempt's when the run ended while it waited for the next.
void RunReport::note_status(int status) {
  report::Attempt& overall = report_.overall;
  if (!overall.status || overall.status == status) return;
  overall.outcome = status == report::kStatusDeadline ? Outcome::kDeadline : Outcome::kSignaled;
  overall.status = status;
  overall.detail = "it ended between two attempts";
}

Result<int> RunReport::finish(Result<int> status) {
  status ? note_status(*status) : note_failure(status.error());
  if (!file_ || report_.attempts.empty()) return status;
  const Result<> written = file_->write(report_);
  if (written) return status;
  if (status) return fail("{}; the command ended with status {}", written.error().message, *status);
  return fail("{}; {}", status.error().message, written.error().message);
}

}  // namespace cordon::ops
