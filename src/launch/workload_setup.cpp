#include <linux/openat2.h>
#include <sched.h>
#include <sys/prctl.h>

#include <csignal>

#include "base/text.h"
#include "launch/birth.h"
#include "launch/channel.h"
#include "launch/command.h"
#include "launch/confine.h"
#include "launch/descriptors.h"
#include "launch/hooks.h"
#include "launch/host_network.h"
#include "launch/shield.h"
#include "launch/steps.h"
#include "sys/file.h"

namespace cordon::launch {
namespace {

constexpr pid_t kGuardianPid = 1;

// It never goes out of scope, so closing its descriptors by number is safe.
struct Setup {
  Birth& birth;
  const plan::Plan& plan;
  sys::BorrowedFd channel;
  sys::BorrowedFd link;
  sys::Fd proc;
  std::optional<RootBuilder> builder;
  sys::Fd terminal;
  std::optional<Command> command;
};

Result<> leave_guardian(Setup& setup) {
  setup.birth.guardian_channel.far.reset();
  release_program_mount();
  ::umask(0);
  TRY(sys::reset_signals());
  if (setup.plan->invocation) {
    for (const int signal : setup.plan->invocation->ignored_signals) std::ignore = std::signal(signal, SIG_IGN);
  }
  return send(setup.channel, Message::kHello);
}

Result<> enter_network(Setup& setup) {
  if (setup.plan->uses_host_network()) return {};
  if (!setup.birth.network) return enter_new_network();
  return sys::check(::setns(setup.birth.network.get(), CLONE_NEWNET), "join it");
}

Result<> enter_time_namespace(Setup& setup) {
  const auto& offsets = setup.plan->namespaces.time;
  if (!offsets) return {};
  TRY(sys::check(::unshare(CLONE_NEWTIME), "make it"));
  for (const spec::TimeOffset& offset : *offsets) {
    TRY(sys::write_file(sys::kCwd, "/proc/self/timens_offsets",
                        cordon::format("{} {} {}", offset.clock, offset.seconds, offset.nanoseconds)));
  }
  TRY_ASSIGN(const sys::Fd space, sys::open("/proc/self/ns/time_for_children", O_RDONLY));
  return sys::check(::setns(space.get(), CLONE_NEWTIME), "join it");
}

Result<> own_the_namespace(Setup& setup) {
  return setup.plan->namespaces.user ? become_namespace_root(setup.plan->process.user) : Result<>();
}

Result<> set_names(Setup& setup) {
  const std::string& host = setup.plan->namespaces.hostname;
  const std::string& domain = setup.plan->namespaces.domainname;
  if (!host.empty()) TRY(sys::check(::sethostname(host.data(), host.size()), "hostname: set it"));
  if (!domain.empty()) TRY(sys::check(::setdomainname(domain.data(), domain.size()), "domainname: set it"));
  return {};
}

Result<> write_settings(Setup& setup) {
  TRY_ASSIGN(setup.proc, new_proc());
  for (const auto& [name, value] : setup.plan->namespaces.sysctls) {
    auto written = sys::open_resolved(setup.proc, "sys/" + name, O_WRONLY, RESOLVE_BENEATH | RESOLVE_NO_XDEV)
                       .and_then([&text = value](const sys::Fd& file) { return sys::write_all(file, text); });
    if (!written) return prefixed("linux.sysctl " + quote(name), std::move(written.error()));
  }
  return {};
}

Result<> show_watchdog(Setup& setup) {
  return setup.plan->is_sampled() ? send(setup.channel, Message::kProc, {}, std::array{setup.proc.get()}) : Result<>();
}

Result<> verify_network(Setup& setup) {
  return setup.plan->uses_host_network() ? shut_out_abstract_sockets() : expect_only_loopback();
}

Result<> begin_root(Setup& setup) {
  TRY_ASSIGN(sys::Fd proc, sys::duplicate(setup.proc));
  TRY_ASSIGN(setup.builder, RootBuilder::begin(*setup.plan, setup.birth.trees, std::move(proc)));
  return {};
}

Result<> make_terminal(Setup& setup) {
  const harden::Process& process = setup.plan->process;
  if (!process.terminal) return {};
  if (setup.birth.terminal) {
    setup.terminal = std::move(setup.birth.terminal);
    return setup.builder->add_console(setup.terminal);
  }
  const sys::BorrowedFd console_socket = setup.birth.request.attachment.console_socket;
  TRY_ASSIGN(setup.terminal, open_terminal(setup.builder->devpts(), process, console_socket));
  TRY(setup.builder->add_console(setup.terminal));
  return send(setup.link, Message::kTerminal, {}, std::array{setup.terminal.get()});
}

Result<> join_cgroup(Setup& setup) {
  TRY_ASSIGN(sys::Packet packet, CgroupMessage::receive_and_join(setup.channel));
  std::vector<cgroup::View> views;
  std::string_view names = packet.data;
  for (sys::Fd& tree : packet.fds) views.push_back({std::string(take_until(names, ' ')), std::move(tree)});
  return setup.builder->add_cgroups(views);
}

Result<> run_create_hooks(Setup& setup) {
  if (!setup.plan.has_create_hooks()) return {};
  return setup.builder->watch_over([&]() -> Result<> {
    TRY(send(setup.channel, Message::kBuilt));
    TRY(await(setup.channel, Message::kProceed));
    TRY(run_hooks("createContainer", setup.plan->hooks.create_container,
                  setup.birth.request.hook_state("created", kGuardianPid)));
    ::kill(-1, SIGKILL);  // what a hook left running here has every capability
    return {};
  });
}

Result<> prepare_descriptors(Setup& setup) {
  const Request& request = setup.birth.request;
  const harden::Process& process = setup.plan->process;
  TRY(request_security_labels(setup.proc, process));
  if (const auto& invocation = setup.plan->invocation) {
    TRY(prepare_stdio(setup.terminal, process.user, invocation->terminal_streams));
  } else {
    TRY(prepare_stdio(setup.terminal, process.user));
    TRY(start_session(process.terminal));
  }
  return close_other_descriptors(request.attachment, {setup.channel, setup.link, request.gate.workload_reports});
}

Result<> find_command(Setup& setup) {
  if (setup.plan.is_sandbox()) return {};
  TRY_ASSIGN(setup.command, Command::find(setup.plan->process));
  return {};
}

constexpr Step<Setup> kSteps[] = {
    {"leave the guardian", leave_guardian},
    {"enter the private network", enter_network},  // before sysfs and the net settings
    {"enter the time namespace", enter_time_namespace},
    {"enter the user namespace", own_the_namespace},
    {"", set_names},
    {"", write_settings},
    {"", show_watchdog},
    {"build the root", begin_root},
    {"make the terminal", make_terminal},
    {"", [](Setup& setup) { return setup.builder->add_mounts(setup.birth.trees.binds); }},
    {"", join_cgroup},  // late, so that the runtime can make it meanwhile
    {"restrict", [](Setup& setup) { return setup.builder->restrict(); }},
    {"", run_create_hooks},
    {"enter the root", [](Setup& setup) { return setup.builder->enter(); }},
    {"verify the network", verify_network},
    {"", prepare_descriptors},
    {"", [](Setup& setup) { return confine(setup.plan->process); }},
    {"", find_command},  // as the workload's user, whose rights decide
    {"", [](Setup& setup) { return send(setup.channel, Message::kReady); }},
};

void wait_for_start(const Setup& setup) {
  ::close(setup.channel.get());
  char byte = 0;
  if (sys::retry_interrupted([&] { return ::read(setup.link.get(), &byte, 1); }) != 1) ::_exit(report::kStatusFailure);
}

[[noreturn]] void pause_until_stopped(sys::BorrowedFd reports) {
  sigset_t endings;
  ::sigemptyset(&endings);
  ::sigaddset(&endings, SIGTERM);
  ::sigaddset(&endings, SIGINT);
  ::sigprocmask(SIG_BLOCK, &endings, nullptr);
  ::prctl(PR_SET_NAME, "cordon-pause");
  ::close(reports.get());
  sys::retry_interrupted([&] { return ::sigwaitinfo(&endings, nullptr); });
  ::_exit(0);
}

Result<> run_start_hooks(const Setup& setup) {
  const Request& request = setup.birth.request;
  const std::vector<spec::Hook>& hooks = setup.plan->hooks.start_container;
  if (hooks.empty()) return {};
  return run_hooks("startContainer", hooks, request.hook_state("created", kGuardianPid),
                   {.before_exec = [&] { return apply_callers_restrictions(setup.plan->process, request.filter); }});
}

}  // namespace

void become_workload(Birth& birth, sys::BorrowedFd link) {
  Setup setup{birth, birth.request.plan, birth.workload_channel.far, link};
  if (const Result<> done = run_steps(kSteps, setup); !done) die(setup.channel, done.error());
  wait_for_start(setup);
  const sys::BorrowedFd reports = birth.request.gate.workload_reports;
  if (!setup.command) pause_until_stopped(reports);
  if (const Result<> done = run_start_hooks(setup); !done) {
    static_cast<void>(send(link, Message::kFailure));
    die(reports, done.error());
  }
  // Engines cope badly with a failed `start`, so a file that proves not to run ends like any other command.
  const Error error = setup.command->execute(birth.request.filter);
  static_cast<void>(sys::write_all(sys::BorrowedFd(STDERR_FILENO), "cordon: " + error.message + "\n"));
  die(link, error);
}

}  // namespace cordon::launch
