#pragma once

#include "report/report.h"
#include "report/run_record.h"

namespace cordon::report {

// All that is known of a launch. The workload can write none of it.
struct Evidence {
  RunRecord record;
  bool guardian_lives = false;
  Duration now;  // since boot
  Usage usage;   // the cgroup's
  Bytes memory_limit;
};

// These two leave `created` empty.
Attempt conclude(const Evidence& evidence);
Attempt not_started(const Error& cause);

// The first argument, up to where a command line or an assignment that was passed as one word could hold a secret.
std::string program_name(std::string_view first_argument);

// Sets the outcome of a report that has one attempt.
void set_only_attempt(Report& report, Attempt attempt);

}  // namespace cordon::report
