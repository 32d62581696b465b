#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <csignal>

#include "guardian/guardian.h"
#include "launch/birth.h"
#include "launch/channel.h"
#include "launch/confine.h"
#include "launch/descriptors.h"
#include "launch/shield.h"
#include "launch/steps.h"
#include "sys/capabilities.h"
#include "sys/executable.h"
#include "sys/file.h"

namespace cordon::launch {
namespace {

// For raw calls. libc's own full set leaves out two signals, and it has a handler for one of them.
constexpr uint64_t kAllSignals = UINT64_MAX;

// It never goes out of scope, so what it borrows stays open.
struct Setup {
  Birth& birth;
  const plan::Plan& plan;
  sys::BorrowedFd channel;
  guardian::Charge charge;
};

sys::BorrowedFd keep(sys::Fd fd) { return sys::BorrowedFd(fd.release()); }

Result<> leave_runtime(Setup& setup) {
  // The runtime's death must read as the end of these channels.
  setup.birth.guardian_channel.near.reset();
  setup.birth.workload_channel.near.reset();
  if (setup.birth.guardian_says_hello) TRY(send(setup.channel, Message::kHello));
  TRY(sys::check(::chdir("/"), "leave the working folder"));  // pivot_root moves only what stands on the old root
  TRY(sys::check(::setsid(), "start a session"));             // or a Ctrl-C would reach the workload twice
  TRY(sys::check(::syscall(SYS_rt_sigprocmask, SIG_SETMASK, &kAllSignals, nullptr, sizeof kAllSignals),
                 "block signals"));
  return setup.birth.guardian_waits ? await(setup.channel, Message::kProceed) : Result<>();
}

// A process gets its session's terminal only by inheriting it, so this comes before the fork.
Result<> open_sessions_terminal(Setup& setup) {
  const auto& invocation = setup.plan->invocation;
  if (!invocation || !setup.plan->process.terminal) return {};
  Birth& birth = setup.birth;
  TRY_ASSIGN(birth.trees.devpts, new_devpts(setup.plan->file_system.mount_label));
  TRY_ASSIGN(birth.terminal,
             open_terminal(birth.trees.devpts, setup.plan->process, birth.request.attachment.console_socket));
  setup.charge.terminal = birth.terminal;
  if (!invocation->has_controlling_terminal) return {};
  return sys::check(::ioctl(birth.terminal.get(), TIOCSCTTY, 0), "take it");
}

Result<> fork_workload(Setup& setup) {
  TRY_ASSIGN(sys::SocketPair link, sys::make_packet_pair());
  TRY_ASSIGN(const sys::Child workload, sys::fork_with());
  if (workload.pid == 0) become_workload(setup.birth, link.far);
  setup.birth.workload_channel.far.reset();
  setup.charge.workload = workload.pid;
  setup.charge.link = keep(std::move(link.near));
  return {};
}

// A namespace for the engine to plumb, which the workload never sees.
Result<> enter_engines_network(Setup& setup) {
  const Birth& birth = setup.birth;
  const bool no_engine = birth.request.foreground && !setup.plan.has_create_hooks();
  if (no_engine && birth.network) return sys::check(::setns(birth.network.get(), CLONE_NEWNET), "join the workload's");
  if (!setup.plan->namespaces.engine_wants_network) return {};
  return enter_new_network();
}

// Both are best efforts, which only make the status and the timing more dependable.
Result<> gain_advantage(Setup& /*setup*/) {
  constexpr int kHighestPriority = -20;
  ::setpriority(PRIO_PROCESS, 0, kHighestPriority);
  static_cast<void>(sys::write_file(sys::kCwd, "/proc/self/oom_score_adj", "-998"));  // the last victim, not immune
  return {};
}

Result<> join_cgroup(Setup& setup) {
  TRY_ASSIGN(sys::Packet watch, CgroupMessage::receive_and_join(setup.channel));
  constexpr size_t kFirstTotal = 4;
  if (watch.fds.size() < kFirstTotal || watch.fds.size() > kFirstTotal + report::kMostTotals)
    return fail("the cgroup's descriptors did not arrive");
  guardian::Charge& charge = setup.charge;
  charge.memory_event = keep(std::move(watch.fds[0]));
  charge.oom_counter = keep(std::move(watch.fds[1]));
  charge.cpu_quota = keep(std::move(watch.fds[2]));
  for (size_t at = kFirstTotal; at < watch.fds.size(); ++at) {
    charge.totals[at - kFirstTotal] = keep(std::move(watch.fds[at]));
  }
  charge.no_quota = guardian::ShortText(watch.data);
  TRY_ASSIGN(const sys::Status event, sys::status_of(charge.memory_event));
  TRY_ASSIGN(const sys::Status counter, sys::status_of(charge.oom_counter));
  charge.memory_event_is_eventfd = event.st_dev != counter.st_dev;
  (charge.memory_event_is_eventfd ? charge.parents_memory_event : charge.memory_limit) = keep(std::move(watch.fds[3]));
  return {};
}

Result<> take_terminal(Setup& setup) {
  setup.charge.notices = sys::BorrowedFd(STDERR_FILENO);
  if (!setup.plan->process.terminal) return {};
  if (const auto& invocation = setup.plan->invocation) {
    if (invocation->terminal_streams[STDERR_FILENO]) setup.charge.notices = setup.charge.terminal;
    return {};
  }
  TRY_ASSIGN(sys::Packet packet, expect(setup.charge.link, Message::kTerminal));
  if (packet.fds.empty()) return fail("the terminal did not arrive");
  setup.charge.notices = keep(std::move(packet.fds.front()));
  return {};
}

// The kernel ignores Ctrl-Z for a group with no parent in its session, so under `cordon` the guardian leads it.
Result<> lead_session(Setup& setup) {
  const auto& invocation = setup.plan->invocation;
  if (!invocation) return {};
  guardian::Charge& charge = setup.charge;
  charge.reports_stops = true;
  charge.waits_for_descendants = invocation->descendants.has_value();
  charge.grace = invocation->grace;
  TRY(sys::check(::fcntl(setup.channel.get(), F_SETFL, O_NONBLOCK), "report stops without waiting"));
  return sys::check(::setpgid(charge.workload, charge.workload), "make the workload's process group");
}

Result<> write_charge(Setup& setup) {
  guardian::Charge& charge = setup.charge;
  const Request& request = setup.birth.request;
  if (const auto* deadline = std::get_if<harden::Deadline>(&setup.plan->lifetime))
    charge.deadline = deadline->after_start;
  charge.shares_memory_limit = setup.plan->limits.is_parents_memory;
  charge.ends_with_caller = request.foreground;
  charge.caller = setup.channel;
  charge.gate = request.gate.guardian_waits;
  charge.record = request.run_record;
  charge.deadline_notice = guardian::ShortText(setup.plan.deadline_notice());
  charge.memory_notice = guardian::ShortText(setup.plan.memory_notice());
  const long watched = ::syscall(SYS_signalfd4, -1, &kAllSignals, sizeof kAllSignals, SFD_NONBLOCK);
  TRY_ASSIGN(sys::Fd signals, sys::check_fd(static_cast<int>(watched), "watch signals"));
  TRY_ASSIGN(sys::Fd timer, sys::check_fd(::timerfd_create(CLOCK_BOOTTIME, 0), "make a timer"));
  charge.signals = keep(std::move(signals));
  charge.timer = keep(std::move(timer));
  return sys::check(::fcntl(charge.link.get(), F_SETFL, O_NONBLOCK), "watch the workload");
}

// CAP_KILL is for signalling the workload. It also stops a workload with the same uid from tracing or renicing the
// guardian, and an unusual gid stops it from changing the guardian's rlimits.
Result<> drop_privileges(Setup& setup) {
  constexpr gid_t kUnusualGids[] = {4294967294, 65535, 65534};
  const spec::User& user = setup.plan->process.user;
  if (setup.plan->namespaces.user) TRY(become_namespace_root(user));
  TRY(leave_groups());
  for (const gid_t gid : kUnusualGids) {
    if (gid != user.gid && ::setresgid(gid, gid, gid) == 0) break;  // a user namespace may map none of them
  }
  TRY(sys::check(::prctl(PR_SET_DUMPABLE, 0), "become non-dumpable"));
  TRY(sys::empty_bounding_set());
  TRY(sys::lock_secure_bits());
  TRY(sys::clear_capabilities(CAP_KILL));
  return sys::check(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "set no_new_privs");
}

Result<> take_own_name(Setup& /*setup*/) {
  constexpr std::string_view kName = "cordon-guardian";
  const std::span<char> line = sys::command_line();
  std::ranges::fill(line, '\0');
  if (!line.empty()) kName.copy(line.data(), line.size() - 1);
  return sys::check(::prctl(PR_SET_NAME, kName.data()), "take a name");
}

Result<> close_the_rest(Setup& setup) {
  const guardian::Charge& charge = setup.charge;
  std::vector kept{charge.caller.get(),
                   charge.gate.get(),
                   charge.link.get(),
                   charge.signals.get(),
                   charge.timer.get(),
                   charge.record.get(),
                   charge.notices.get(),
                   charge.memory_event.get(),
                   charge.oom_counter.get(),
                   charge.cpu_quota.get(),
                   charge.memory_limit.get(),
                   charge.terminal.get(),
                   charge.parents_memory_event.get()};
  for (const sys::BorrowedFd file : charge.totals) {
    if (file) kept.push_back(file.get());
  }
  return sys::close_all_except(0, kept);
}

constexpr Step<Setup> kSteps[] = {
    {"leave the runtime", leave_runtime},
    {"make the terminal", open_sessions_terminal},
    {"fork the workload", fork_workload},  // early, so that the rest runs beside the building of the mounts
    {"enter the guardian's network", enter_engines_network},
    {"", gain_advantage},
    {"", join_cgroup},
    {"", take_terminal},
    {"prepare the guardian", lead_session},
    {"prepare the guardian", write_charge},
    {"confine the guardian", drop_privileges},
    {"confine the guardian", take_own_name},
    {"confine the guardian", close_the_rest},
};

}  // namespace

void become_guardian(Birth& birth) {
  Setup setup{birth, birth.request.plan, birth.guardian_channel.far};
  if (const Result<> done = run_steps(kSteps, setup); !done) die(setup.channel, done.error());
  discard_heap_and_environment();
  const auto ready = static_cast<char>(Message::kReady);
  if (!seccomp::load(seccomp::guardian_filter()) || ::write(setup.channel.get(), &ready, 1) != 1) {
    ::_exit(report::kStatusFailure);
  }
  guardian::guard(setup.charge);
}

}  // namespace cordon::launch
