#include <sched.h>
#include <sys/prctl.h>

#include <csignal>

#include "launch/channel.h"
#include "launch/command.h"
#include "launch/confine.h"
#include "launch/descriptors.h"
#include "launch/launch.h"
#include "launch/shield.h"
#include "launch/steps.h"
#include "sys/absence.h"
#include "sys/file.h"

namespace cordon::launch {
namespace {

// A helper joins the container and is confined while still outside its pid namespace, where the workload cannot see
// it. Only then does it fork the process, as its own sibling, so that the engine can wait for it.
struct Setup {
  const ExecRequest& request;
  const harden::Process& process;
  sys::BorrowedFd channel;
  std::optional<Command> command;
};

// The kernel refuses to join the user namespace that one is in, and may have no time namespaces.
Result<bool> shares_namespace(pid_t workload, const char* kind) {
  const auto identity = [&](const std::string& process) {
    return sys::if_absent(sys::read_link(sys::kCwd, cordon::format("/proc/{}/ns/{}", process, kind)));
  };
  TRY_ASSIGN(const std::string own, identity("self"));
  TRY_ASSIGN(const std::string workloads, identity(std::to_string(workload)));
  return own == workloads;
}

Result<> use_host_privileges(Setup& setup) {
  TRY(sys::reset_signals());
  TRY(write_zero_to_each(setup.request.entrance.tasks));
  TRY(apply_host_settings(0, setup.process));
  if (setup.process.apparmor_profile.empty() && setup.process.selinux_label.empty()) return {};
  TRY_ASSIGN(const sys::Fd proc, sys::open("/proc", O_PATH));
  return request_security_labels(proc, setup.process);
}

// The first process's namespaces, not the guardian's: its network is the private one.
Result<> join_namespaces(Setup& setup) {
  const ExecRequest& request = setup.request;
  int kinds = CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWPID | CLONE_NEWCGROUP;
  TRY_ASSIGN(const bool other_time, shares_namespace(request.workload_pid, "time").map(std::logical_not()));
  TRY_ASSIGN(const bool other_user, shares_namespace(request.workload_pid, "user").map(std::logical_not()));
  if (other_time) kinds |= CLONE_NEWTIME;
  if (other_user) TRY(leave_groups());
  if (!is_shielded()) {
    TRY(sys::check(::setns(request.workload.get(), CLONE_NEWUSER), "join the user namespace"));
    TRY(shield_in_own_mount_namespace());
  } else if (other_user) {
    kinds |= CLONE_NEWUSER;
  }
  TRY(sys::check(::prctl(PR_SET_DUMPABLE, 0), "become non-dumpable"));
  TRY(sys::check(::setns(request.workload.get(), kinds), "join its namespaces"));
  return other_user ? become_namespace_root(setup.process.user) : Result<>();
}

Result<> prepare_descriptors(Setup& setup) {
  const Attachment& attachment = setup.request.attachment;
  sys::Fd terminal;
  if (setup.process.terminal) {
    TRY_ASSIGN(const sys::Fd devpts, sys::open("/dev/pts", O_PATH | O_DIRECTORY | O_NOFOLLOW));
    TRY_ASSIGN(terminal, open_terminal(devpts, setup.process, attachment.console_socket));
  }
  TRY(prepare_stdio(terminal, setup.process.user));
  terminal.reset();
  return close_other_descriptors(attachment, {setup.channel});
}

Result<> find_command(Setup& setup) {
  TRY_ASSIGN(setup.command, Command::find(setup.process));
  return {};
}

int become_process(void* context) {
  const Setup& setup = *static_cast<Setup*>(context);
  const Result<> ready =
      send(setup.channel, Message::kHello).and_then([&] { return start_session(setup.process.terminal); });
  die(setup.channel, ready ? setup.command->execute(setup.request.filter) : ready.error());
}

// The helper sleeps until the exec, so the two can share its memory.
Result<> fork_process(Setup& setup) {
  alignas(16) std::array<char, 128 * 1024> stack;
  return sys::check(::clone(become_process, stack.end(), CLONE_PARENT | CLONE_VM | CLONE_VFORK | SIGCHLD, &setup),
                    "start a process in the container");
}

constexpr Step<Setup> kSteps[] = {
    {"", use_host_privileges}, {"enter the container", join_namespaces},
    {"", prepare_descriptors}, {"", [](Setup& setup) { return confine(setup.process); }},
    {"", find_command},        {"", fork_process},
};

[[noreturn]] void become_helper(const ExecRequest& request, sys::BorrowedFd channel) {
  Setup setup{request, *request.process, channel};
  if (const Result<> done = run_steps(kSteps, setup); !done) die(channel, done.error());
  ::close(channel.get());
  ::_exit(0);
}

Result<sys::Child> await_process(sys::BorrowedFd channel) {
  TRY_ASSIGN(const sys::Packet hello, expect(channel, Message::kHello));
  auto pidfd = sys::open_child(hello.sender);
  // The channel ends at the exec, and carries nothing more unless that failed.
  auto executed =
      sys::receive_packet(channel).and_then([](const sys::Packet& last) { return decode_failure(last.data); });
  if (pidfd && executed) return sys::Child{hello.sender, std::move(*pidfd)};
  ::kill(hello.sender, SIGKILL);
  static_cast<void>(sys::wait_for_exit(hello.sender));
  return forward_failure(executed ? pidfd.error() : executed.error());
}

}  // namespace

Result<sys::Child> exec(ExecRequest request) {
  TRY_ASSIGN(sys::SocketPair channel, sys::make_packet_pair());
  auto forked = sys::fork_with(0, request.entrance.unified);
  if (failed_with(forked, EACCES)) {
    return fail(
        "join the container's cgroup: this login's cgroup is not the user's own; run under `systemd-run --user "
        "--scope`");
  }
  TRY_ASSIGN(const sys::Child helper, std::move(forked));
  if (helper.pid == 0) become_helper(request, channel.far);
  channel.far.reset();
  auto process = await_process(channel.near);
  static_cast<void>(sys::wait_for_exit(helper.pid));
  return process;
}

}  // namespace cordon::launch
