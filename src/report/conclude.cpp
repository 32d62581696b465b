#include "report/conclude.h"

#include <csignal>

namespace cordon::report {
namespace {

constexpr int kStatusKilled = 128 + SIGKILL;

std::string why_it_did_not_start(int status) {
  if (status == kStatusNotFound) return "the program was not found";
  if (status == kStatusNotExecutable) return "the program cannot be executed";
  return "it ended before its program ran";
}

Attempt from_guardian(const Progress& progress) {
  const int status = progress.status;
  switch (progress.ending) {
    case Ending::kExited: return {Outcome::kExited, status};
    case Ending::kSignaled: return {Outcome::kSignaled, status};
    case Ending::kDeadline: return {Outcome::kDeadline, status};
    case Ending::kMemoryLimit: return {Outcome::kMemoryLimit, status};
    case Ending::kOutOfMemory: return {Outcome::kOutOfMemory, status, "the host or a parent cgroup ran out of memory"};
    default: break;
  }
  if (progress.ending == Ending::kNotStarted || progress.started_at == 0) {
    return {Outcome::kNotStarted, status, why_it_did_not_start(status)};
  }
  return {Outcome::kFailed, status, "the guardian ended it, as the process that ran it died or a system call failed"};
}

bool peak_reached_limit(const Evidence& evidence) {
  constexpr Bytes kLargestCharge = kibibytes(512);  // that the kernel kills for, with 64 KiB pages
  const std::optional<Bytes>& peak = evidence.usage.peak_memory;
  return peak && peak->count + kLargestCharge.count >= evidence.memory_limit.count;
}

// The guardian has not said how it ended.
Attempt from_outside(const Evidence& evidence) {
  if (evidence.record.progress.started_at == 0) {
    return {Outcome::kNotStarted, std::nullopt,
            evidence.guardian_lives ? "it waits for `start`" : "it was never started"};
  }
  if (evidence.guardian_lives) return {Outcome::kUnknown, std::nullopt, "it is still running"};
  if (evidence.usage.oom_kills.value_or(0) > 0) {
    return {peak_reached_limit(evidence) ? Outcome::kMemoryLimit : Outcome::kOutOfMemory, std::nullopt,
            "the kernel counted an OOM kill, and the guardian was killed too"};
  }
  if (evidence.record.killed_at != 0)
    return {Outcome::kSignaled, kStatusKilled, "`kill`, `delete` or a failed `start` sent SIGKILL"};
  return {Outcome::kUnknown, std::nullopt, "its guardian was killed, which ends every process in the container"};
}

std::optional<Duration> wall_time(const Evidence& evidence) {
  const Progress& progress = evidence.record.progress;
  int64_t end = progress.ended_at;
  if (end == 0) end = evidence.guardian_lives ? evidence.now.nanoseconds : evidence.record.killed_at;
  if (progress.started_at <= 0 || end < progress.started_at) return std::nullopt;
  return Duration{end - progress.started_at};
}

// An error may quote an argument, a value that had the wrong type, or what a hook printed.
std::string without_secrets(std::string message) {
  for (const std::string_view start : {", found the string ", ", output: "}) {
    if (const size_t at = message.find(start); at != std::string::npos) message.resize(at);
  }
  return message;
}

}  // namespace

Attempt conclude(const Evidence& evidence) {
  const Progress& progress = evidence.record.progress;
  Attempt attempt = progress.ending == Ending::kNone ? from_outside(evidence) : from_guardian(progress);
  attempt.usage = evidence.usage;
  attempt.usage.wall_time = wall_time(evidence);
  return attempt;
}

Attempt not_started(const Error& cause) {
  const bool names_program = cause.status == kStatusNotFound || cause.status == kStatusNotExecutable;
  return {Outcome::kNotStarted, cause.status,
          names_program ? why_it_did_not_start(cause.status) : without_secrets(cause.message)};
}

std::string program_name(std::string_view first_argument) {
  constexpr size_t kLongest = 256;
  const size_t end = std::min(first_argument.find_first_of(" \t\n=:"), kLongest);
  return end < first_argument.size() ? std::string(first_argument.substr(0, end)) + "..." : std::string(first_argument);
}

void set_only_attempt(Report& report, Attempt attempt) {
  attempt.created = std::move(report.overall.created);
  report.attempts = {attempt};
  report.overall = std::move(attempt);
}

}  // namespace cordon::report
