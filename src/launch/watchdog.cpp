#include "launch/watchdog.h"

#include <sys/mman.h>

#include "survey/process_sample.h"
#include "sys/file.h"

namespace cordon::launch {
namespace {

constexpr Duration kInterval = milliseconds(20);

enum Verdict : uint8_t { kNothingToAdd, kCouldNotSample, kTooManyPids };

struct Post {
  sys::BorrowedFd proc, guardian, alarm, counter;
};

Result<Verdict> keep_watch(const Post& post, const harden::Limits& limits) {
  // The guardian must see the end of its channel when the invoker dies, and Ctrl-Z must not stop the sampling.
  std::array kept{post.proc.get(), post.guardian.get(), post.alarm.get(), post.counter.get()};
  TRY(sys::close_all_except(0, kept));
  TRY(sys::check(::setsid(), "start a session"));
  while (true) {
    TRY_ASSIGN(const bool ended, sys::wait_readable(post.guardian, kInterval));
    if (ended) return kNothingToAdd;
    TRY_ASSIGN(const survey::ProcessSample sample, survey::sample_processes(post.proc, limits.memory));
    if (sample.memory > limits.memory) {
      TRY(sys::write_all(post.counter, "\noom 1\noom_kill 1\n"));
      return kNothingToAdd;
    }
    // RLIMIT_NPROC refuses a fork before this, but does not bind root.
    if (sample.threads > limits.pids_max() + harden::kOwnProcesses) return kTooManyPids;
  }
}

}  // namespace

Result<cgroup::Watch> Watchdog::watch() {
  TRY_ASSIGN(sys::Pipe pipe, sys::make_pipe());
  alarm_ = std::move(pipe.writer);
  TRY_ASSIGN(counter_, sys::check_fd(::memfd_create("watchdog", MFD_CLOEXEC), "make the watchdog's counter"));
  cgroup::Watch watch{.memory_event = std::move(pipe.reader)};
  TRY_ASSIGN(watch.oom_counter, sys::duplicate(counter_));
  // Nothing is written to these two.
  TRY_ASSIGN(watch.cpu_quota, sys::duplicate(counter_));
  TRY_ASSIGN(watch.memory_limit, sys::duplicate(counter_));
  return watch;
}

// The alarm is the end of the pipe, so every way for the process to end raises it.
Result<> Watchdog::start(sys::BorrowedFd proc, sys::BorrowedFd guardian, const harden::Limits& limits) {
  TRY_ASSIGN(const sys::Child child, in_context("start the watchdog", sys::fork_with()));
  if (child.pid == 0) ::_exit(keep_watch({proc, guardian, alarm_, counter_}, limits).value_or(kCouldNotSample));
  alarm_.reset();
  pid_ = child.pid;
  most_pids_ = limits.pids;
  return {};
}

Result<> Watchdog::dismiss() {
  if (pid_ == 0) return {};
  TRY_ASSIGN(const int verdict, sys::wait_for_exit(std::exchange(pid_, 0)));
  if (verdict == kTooManyPids) return fail("the limit of {} pids was exceeded (sampled); raise --pids", most_pids_);
  if (verdict != kNothingToAdd) return fail("the watchdog ended with status {}, so the command was ended", verdict);
  return {};
}

}  // namespace cordon::launch
