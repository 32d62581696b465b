#pragma once

#include <string>

#include "harden/container.h"
#include "seccomp/filter.h"
#include "sys/fd.h"

// Takes a process from the runtime's privileges to the workload's. The first process and every exec go this way.
namespace cordon::launch {

// The settings that need the host's privileges, which a user namespace would not give. 0 is the caller.
Result<> apply_host_settings(pid_t pid, const harden::Process& process);

// `proc` is a procfs in which the caller is visible.
Result<> request_security_labels(sys::BorrowedFd proc, const harden::Process& process);

// Call it before joining a user namespace, which may forbid it. A caller with no privilege keeps its groups.
Result<> leave_groups();

// After entering a user namespace, where the caller's own ids mean nothing and cannot own a file.
Result<> become_namespace_root(const spec::User& user);

Result<> write_zero_to_each(std::span<const sys::Fd> cgroup_tasks);

// Inside the container's root. Ends with Cordon's filter loaded and the result read back from the kernel.
Result<> confine(const harden::Process& process);

// Last before execve, as either may deny what the set-up needs.
Result<> apply_callers_restrictions(const harden::Process& process, const seccomp::Filter& filter);

}  // namespace cordon::launch
