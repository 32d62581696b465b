#include "report/report.h"

#include <algorithm>

namespace cordon::report {
namespace {

void add(std::optional<uint64_t>& sum, std::optional<uint64_t> more) {
  if (more) sum = sum.value_or(0) + *more;
}

void add(std::optional<Duration>& sum, std::optional<Duration> more) {
  if (more) sum = Duration{sum.value_or(Duration{}).nanoseconds + more->nanoseconds};
}

void add(Usage& sum, const Usage& more) {
  for (const auto time :
       {&Usage::wall_time, &Usage::cpu_time, &Usage::user_time, &Usage::system_time, &Usage::throttled_time}) {
    add(sum.*time, more.*time);
  }
  for (const auto count : {&Usage::throttled_periods, &Usage::refused_forks, &Usage::oom_kills}) {
    add(sum.*count, more.*count);
  }
  sum.peak_memory = std::max(sum.peak_memory, more.peak_memory);
  sum.peak_pids = std::max(sum.peak_pids, more.peak_pids);
}

}  // namespace

// The workspaces stay those of the first launch, so that an audit covers what every attempt left.
void add_attempt(Report& report, const Report& later) {
  if (report.attempts.empty()) {
    report = later;
    return;
  }
  report.overall.outcome = later.overall.outcome;
  report.overall.status = later.overall.status;
  report.overall.detail = later.overall.detail;
  add(report.overall.usage, later.overall.usage);
  report.attempts.insert(report.attempts.end(), later.attempts.begin(), later.attempts.end());
  report.running = later.running;
  if (report.clean_up == CleanUp::kIncomplete) return;
  report.clean_up = later.clean_up;
  report.clean_up_error = later.clean_up_error;
}

}  // namespace cordon::report
