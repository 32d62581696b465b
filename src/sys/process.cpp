#include "sys/process.h"

#include <linux/sched.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <ctime>

#include "base/text.h"
#include "sys/file.h"

namespace cordon::sys {
namespace {

constexpr int64_t kSecond = seconds(1).nanoseconds;

std::string id_map_text(std::span<const IdRange> ranges) {
  std::string text;
  for (const IdRange& range : ranges) text += cordon::format("{} {} {}\n", range.inside, range.outside, range.count);
  return text;
}

}  // namespace

Result<Child> fork_with(uint64_t flags, BorrowedFd cgroup) {
  int pidfd = -1;
  clone_args arguments{};
  arguments.flags = flags | CLONE_PIDFD | (cgroup ? CLONE_INTO_CGROUP : 0);
  arguments.pidfd = reinterpret_cast<uintptr_t>(&pidfd);
  arguments.exit_signal = (flags & CLONE_PARENT) != 0 ? 0 : SIGCHLD;  // a sibling inherits ours
  arguments.cgroup = cgroup ? cgroup.get() : 0;
  const long pid = ::syscall(SYS_clone3, &arguments, sizeof arguments);
  TRY(check(pid, "start a process"));
  return Child{static_cast<pid_t>(pid), Fd(pid == 0 ? -1 : pidfd)};
}

int exit_status_of(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

Result<int> wait_for_exit(pid_t pid) {
  int status = 0;
  TRY(check(retry_interrupted([&] { return ::waitpid(pid, &status, 0); }), "wait for process {}", pid));
  return exit_status_of(status);
}

Result<Fd> open_child(pid_t pid) { return check_fd(::syscall(SYS_pidfd_open, pid, 0), "open process {}", pid); }

Result<ProcessId> identify_process(pid_t pid) {
  TRY_ASSIGN(const std::string text, read_file(kCwd, cordon::format("/proc/{}/stat", pid)));
  // The name, field 2, may hold spaces and brackets.
  std::string_view fields = std::string_view(text).substr(text.rfind(')') + 1);
  for (int field = 2; field < 22; ++field) take_until(fields, ' ');
  const auto start_time = parse_integer<uint64_t>(take_until(fields, ' '));
  if (!start_time) return fail_with(ESRCH, "read the start time of process {}", pid);
  return ProcessId{pid, *start_time};
}

Result<std::optional<Fd>> open_process(ProcessId process) {
  if (process.pid <= 0) return std::nullopt;
  auto pidfd = open_child(static_cast<pid_t>(process.pid));
  // The last two mean that the pid now names a thread.
  if (failed_with(pidfd, ESRCH) || failed_with(pidfd, EINVAL) || failed_with(pidfd, ENOENT)) return std::nullopt;
  if (!pidfd) return forward_failure(pidfd.error());
  auto found = identify_process(static_cast<pid_t>(process.pid));
  TRY_ASSIGN(const bool ended, wait_readable(*pidfd, Duration{}));
  if (ended) return std::nullopt;
  if (!found) return forward_failure(found.error());
  if (*found != process) return std::nullopt;
  return std::move(*pidfd);
}

Result<> send_signal(BorrowedFd pidfd, int signal) {
  return check(::syscall(SYS_pidfd_send_signal, pidfd.get(), signal, nullptr, 0), "send signal {}", signal);
}

Result<bool> wait_readable(BorrowedFd fd, std::optional<Duration> timeout) {
  pollfd wanted{.fd = fd.get(), .events = POLLIN};
  const timespec limit = to_timespec(timeout.value_or(Duration{}));
  const int ready = retry_interrupted([&] { return ::ppoll(&wanted, 1, timeout ? &limit : nullptr, nullptr); });
  TRY(check(ready, "wait"));
  return ready > 0;
}

Result<> reset_signals() {
  // Raw calls, because libc hides two signals that a parent can still leave ignored or blocked.
  constexpr std::array<uint64_t, 4> kDefaultAction{};
  constexpr uint64_t kNone = 0;
  for (int signal = 1; signal < NSIG; ++signal) {
    if (signal == SIGKILL || signal == SIGSTOP) continue;
    TRY(check(::syscall(SYS_rt_sigaction, signal, kDefaultAction.data(), nullptr, sizeof kNone), "reset a signal"));
  }
  return check(::syscall(SYS_rt_sigprocmask, SIG_SETMASK, &kNone, nullptr, sizeof kNone), "unblock signals");
}

Duration time_since_boot() {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return {now.tv_sec * kSecond + now.tv_nsec};
}

timespec to_timespec(Duration duration) {
  const int64_t nanoseconds = std::max<int64_t>(duration.nanoseconds, 0);
  return {nanoseconds / kSecond, nanoseconds % kSecond};
}

std::vector<char*> argument_vector(std::span<const std::string> strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Result<> write_id_maps(pid_t pid, std::span<const IdRange> uids, std::span<const IdRange> gids) {
  TRY(write_file(kCwd, cordon::format("/proc/{}/uid_map", pid), id_map_text(uids)));
  return write_file(kCwd, cordon::format("/proc/{}/gid_map", pid), id_map_text(gids));
}

}  // namespace cordon::sys
