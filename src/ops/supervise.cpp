#include "ops/supervise.h"

#include "base/text.h"
#include "ops/attendant.h"
#include "ops/run_layout.h"
#include "policy/restart.h"

namespace cordon::ops {
namespace {

using report::Ending;

Duration in_whole_milliseconds(int64_t nanoseconds) { return milliseconds(nanoseconds / milliseconds(1).nanoseconds); }

// In the terms of the command, which has no config.json.
Error reworded(Error error, const policy::RunRequest& request) {
  if (error.message.starts_with("mounts[")) error.message.erase(0, error.message.find(' ') + 1);
  if (error.code == cgroup::kNotDelegated) {
    error.message += "; or accept sampled limits with --enforcement watchdog";
  } else if (error.status == report::kStatusNotFound) {
    if (const std::string advice = advice_on_missing(request); !advice.empty()) error.message = advice;
  }
  return error;
}

class Supervisor {
 public:
  Supervisor(const policy::RunRequest& request, Invocation& invocation)
      : request_(request),
        policy_(request.policy),
        invocation_(invocation),
        attendant_(invocation_.job.spec.invocation.value_or(spec::Invocation{})),
        restarts_(policy_) {}

  Result<int> run(launch::PrivateNetwork& first_network) {
    TRY(attendant_.hold_signals());
    TRY_ASSIGN(RunOutcome outcome, attempt(first_network));
    if (policy_.deadline_scope == policy::DeadlineScope::kSupervision) ends_at_ = outcome.progress.deadline_at;
    while (const auto wait = wait_after(outcome)) {
      TRY(attendant_.rest(std::min(*wait, time_left())));
      if (const auto signal = attendant_.request_to_end()) return 128 + *signal;
      if (time_left() <= Duration{}) {
        invocation_.context.on_warning("the deadline for all attempts has passed");
        return report::kStatusDeadline;
      }
      TRY(prepare_next_attempt(request_, invocation_));
      if (ends_at_) set_deadline(invocation_.job, std::max(time_left(), milliseconds(1)));
      launch::PrivateNetwork network;
      TRY_ASSIGN(outcome, attempt(network));
    }
    return outcome.status;
  }

 private:
  // It succeeds only when the cgroup and the pid namespace are proven empty.
  Result<RunOutcome> attempt(launch::PrivateNetwork& network) {
    Job job = invocation_.job;
    job.attendant = &attendant_;
    auto outcome = ops::run(invocation_.context, std::move(job), network);
    attendant_.part();
    invocation_.context.on_overrides = [](const harden::Overrides&) {};
    if (!outcome) return Failure(reworded(std::move(outcome.error()), request_));
    if (!outcome->clean_up) {
      return fail("clean up after status {}: {}; run `cordon clean`", outcome->status,
                  outcome->clean_up.error().message);
    }
    TRY(Result<>(attendant_.verdict()));
    // The file was there, but not its interpreter or its loader.
    if (outcome->progress.ending == Ending::kNotStarted && outcome->status == report::kStatusNotFound) {
      const std::string advice = advice_on_missing(request_);
      if (!advice.empty()) return Failure(Error{advice, ENOENT, outcome->status});
    }
    return outcome;
  }

  // By the guardian's record, since a workload can exit with any status.
  std::optional<Duration> wait_after(const RunOutcome& outcome) {
    const report::Progress& progress = outcome.progress;
    const bool ran_out_of_time = progress.ending == Ending::kDeadline;
    if (attendant_.request_to_end() || (!ran_out_of_time && !report::is_oom_kill(progress.ending))) return std::nullopt;
    if (ran_out_of_time && ends_at_) return std::nullopt;
    const auto wait = restarts_.after(ran_out_of_time ? policy::RestartOn::kDeadline : policy::RestartOn::kMemoryLimit,
                                      {progress.ended_at - progress.started_at});
    if (!wait) return std::nullopt;
    if (wait->time < time_left()) {
      invocation_.context.on_warning(cordon::format("{}attempt {} starts in {}",
                                                    wait->is_cooldown ? "cooling down; " : "", ++attempts_,
                                                    in_whole_milliseconds(wait->time.nanoseconds).text()));
    }
    return wait->time;
  }

  [[nodiscard]] Duration time_left() const {
    return ends_at_ ? in_whole_milliseconds(*ends_at_ - sys::time_since_boot().nanoseconds) : Duration{INT64_MAX};
  }

  const policy::RunRequest& request_;
  const policy::RunPolicy& policy_;
  Invocation& invocation_;
  Attendant attendant_;
  policy::Restarts restarts_;
  std::optional<int64_t> ends_at_;
  uint64_t attempts_ = 1;
};

}  // namespace

Result<int> supervise(const policy::RunRequest& request, Invocation& invocation, launch::PrivateNetwork& network) {
  return Supervisor(request, invocation).run(network);
}

}  // namespace cordon::ops
