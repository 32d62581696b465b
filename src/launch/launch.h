#pragma once

#include <functional>
#include <string>

#include "cgroup/cgroup.h"
#include "launch/gate.h"
#include "launch/private_network.h"
#include "launch/watchdog.h"
#include "plan/plan.h"
#include "report/run_record.h"
#include "seccomp/filter.h"
#include "survey/survey.h"
#include "sys/process.h"

namespace cordon::launch {

// How a process is tied to whoever asked for it. Without a terminal it inherits our stdio.
struct Attachment {
  sys::BorrowedFd console_socket;  // connected; receives the terminal's master when process.terminal is set
  int preserved_fds = 0;           // descriptors from 3 up that the process inherits
};

struct Request {
  const plan::Plan& plan;
  survey::Handles handles;
  const seccomp::Filter& filter;
  cgroup::Cgroup& cgroup;
  PrivateNetwork& network;
  Gate& gate;
  sys::BorrowedFd run_record;  // a file that holds an empty report::RunRecord
  Attachment attachment;
  // The caller waits for the container, which then dies with the caller, and no engine will plumb a network into it.
  bool foreground = false;
  // The state JSON that hooks read, given the status and the guardian's pid as the hook sees it.
  std::function<std::string(std::string_view status, pid_t pid)> hook_state;
};

// A container that is built and verified. Unless it is committed, it ends by itself when this or its caller does.
class Launched {
 public:
  Launched(sys::Child guardian, sys::Fd channel, Watchdog watchdog)
      : guardian_(std::move(guardian)), channel_(std::move(channel)), watchdog_(std::move(watchdog)) {}

  // Lets the container wait at its gate. Call it when all that describes the container is stored.
  Result<> commit();
  [[nodiscard]] const sys::Child& guardian() const { return guardian_; }

  // For the `cordon` command: see guardian::Order.
  [[nodiscard]] sys::BorrowedFd channel() const { return channel_; }
  Watchdog& watchdog() { return watchdog_; }

 private:
  sys::Child guardian_;
  sys::Fd channel_;
  Watchdog watchdog_;
};

// Call it once, before anything else that leads to launch or exec, while there is one thread.
// Afterwards no process that we fork can reach this program's file through /proc/PID/exe.
Result<> shield_runtime();

inline constexpr std::string_view kAppArmorRemedy =
    "copy share/cordon/apparmor/cordon from Cordon's prefix to /etc/apparmor.d and run `systemctl reload apparmor`";

// Call it next when a launch follows. It moves a user other than root into user and mount namespaces of their own.
Result<> gain_namespace_privilege();

// Refuses preserved descriptors that are sockets or folders, or are not open. Call it before opening any file.
Result<> check_inherited_fds(int preserved_fds);

// Fills the cgroup, runs the create hooks and writes both pids to the run record. On failure no process is left,
// and the caller destroys the cgroup.
Result<Launched> launch(Request request);

struct ExecRequest {
  const harden::Hardened<harden::Process>& process;
  const seccomp::Filter& filter;
  cgroup::Entrance entrance;
  sys::BorrowedFd workload;  // a pidfd of the container's first process
  pid_t workload_pid = 0;
  Attachment attachment;
};

// Returns once the command has been executed. The process is a child of the caller.
Result<sys::Child> exec(ExecRequest request);

}  // namespace cordon::launch
