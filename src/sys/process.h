#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/identity.h"
#include "base/units.h"
#include "sys/fd.h"

namespace cordon::sys {

struct Child {
  pid_t pid = 0;  // 0 in the child itself
  Fd pidfd;
};

// Forks with CLONE_ flags, into a v2 cgroup when one is given. The caller must have one thread.
Result<Child> fork_with(uint64_t flags = 0, BorrowedFd cgroup = {});

// Reaps a child. Gives its exit status, or 128 plus the signal that ended it.
Result<int> wait_for_exit(pid_t pid);
int exit_status_of(int wait_status);

// A pidfd for a child that has not been reaped, whose pid therefore cannot have been reused.
Result<Fd> open_child(pid_t pid);

Result<ProcessId> identify_process(pid_t pid);

// A pidfd, or nothing when that process has ended or its pid names another.
Result<std::optional<Fd>> open_process(ProcessId process);

Result<> send_signal(BorrowedFd pidfd, int signal);

// Whether the descriptor became readable in time; a pidfd does when its process ends.
Result<bool> wait_readable(BorrowedFd fd, std::optional<Duration> timeout);

// Gives every signal its default action, and blocks none.
Result<> reset_signals();

// Counts through suspend and through a pause of the container.
Duration time_since_boot();
timespec to_timespec(Duration duration);

// The null-ended array that execve takes. It points into `strings`.
std::vector<char*> argument_vector(std::span<const std::string> strings);

Result<> write_id_maps(pid_t pid, std::span<const IdRange> uids, std::span<const IdRange> gids);

}  // namespace cordon::sys
