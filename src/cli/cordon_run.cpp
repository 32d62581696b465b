#include "cli/cordon_run.h"

#include <poll.h>
#include <sys/prctl.h>

#include <csignal>

#include "cli/cordon_run_arguments.h"
#include "cli/entry.h"
#include "ops/run_report.h"
#include "ops/supervise.h"
#include "report/report_text.h"
#include "sys/file.h"
#include "sys/process.h"

namespace cordon::cli {
namespace {

constexpr Flag kReportFile{"report", 0, "FILE", "Write the report of the run to FILE, as JSON"};
constexpr Flag kParent{"parent", 0, "PID", "Take the end of PID, which started cordon, as TERM"};
constexpr Flag kOwnFlags[] = {kReportFile, kParent};

// The pid shows whether the parent ended before the kernel was asked to watch it.
Result<> end_with_parent(const std::string& text) {
  const auto pid = parse_integer<pid_t>(text);
  if (!pid) return usage_error(fail("--parent: {} is not a pid", quote(text)));
  TRY(sys::check(::prctl(PR_SET_PDEATHSIG, SIGTERM), "--parent: watch it"));
  if (::getppid() != *pid) return fail("--parent: process {} has ended, or did not start cordon itself", *pid);
  return {};
}

// A reader that has stalled must not keep us from ending.
void tell(std::string_view message) {
  constexpr int kPatienceMilliseconds = 1000;
  pollfd room{STDERR_FILENO, POLLOUT};
  if (::poll(&room, 1, kPatienceMilliseconds) <= 0) return;
  std::ignore = sys::write_all(sys::BorrowedFd(STDERR_FILENO), "cordon: " + printable(message) + '\n');
}

// Only what the invoker asked for and did not get. The Git clause and the masks are as documented.
void tell_overrides(const harden::Overrides& overrides, const spec::Spec& spec) {
  for (const harden::Override& entry : overrides) {
    std::string_view field = entry.field;
    if (entry.clause == harden::Clause::kLimits || entry.clause == harden::Clause::kDeadline) {
      if (field.starts_with("mounts.")) continue;
      tell(cordon::format("{}: asked for {}, got {}: {}", name_of(entry.clause), entry.requested, entry.effective,
                          entry.reason));
    } else if (take_until(field, '[') == "mounts" && entry.effective == "ro") {
      const size_t index = parse_integer<size_t>(take_until(field, ']')).value_or(0);
      tell(cordon::format("{} is read-only: {}", quote(spec.mounts.at(index).source), entry.reason));
    }
  }
}

Result<int> launch_and_wait(const policy::RunRequest& request, std::vector<int> ignored_signals,
                            ops::RunReport& whole) {
  TRY(ops::prepare_to_launch(0));
  launch::PrivateNetwork network;
  TRY_ASSIGN(ops::Invocation invocation, ops::make_invocation(request));
  spec::Spec& spec = invocation.job.spec;
  if (spec.invocation) spec.invocation->ignored_signals = std::move(ignored_signals);
  if (!request.policy.quiet.value_or(false)) {
    invocation.context.on_warning = tell;
    invocation.context.on_overrides = [&](const harden::Overrides& overrides) { tell_overrides(overrides, spec); };
  }
  invocation.context.on_report = [&](const report::Report& attempt) { whole.add(attempt); };
  Result<int> status = ops::supervise(request, invocation, network);
  if (request.policy.summary.value_or(false)) tell(report::summary_line(whole.report()));
  return status;
}

}  // namespace

std::vector<int> find_ignored_signals() {
  std::vector<int> ignored;
  // Those that nohup and a shell's "&" set.
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT}) {
    struct sigaction action {};
    if (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) ignored.push_back(signal);
  }
  return ignored;
}

std::string run_help() {
  std::vector<Flag> flags = run_flags();
  flags.insert(flags.end(), std::begin(kOwnFlags), std::end(kOwnFlags));
  return help_text("cordon run", kRunSummary, {flags, "[+MEMORY] [+TIME] [--] COMMAND [ARG]..."});
}

Result<int> run_in_box(std::span<const std::string> words, std::vector<int> ignored_signals) {
  TRY_ASSIGN(const RunArguments arguments, parse_run_arguments(words, kOwnFlags));
  if (arguments.wants_help) return print(run_help()).map([] { return 0; });
  const policy::RunRequest& request = arguments.request;
  if (request.command.empty() && !request.policy.shell.value_or(false)) {
    return usage_error(fail("no command was given; see cordon --help"));
  }
  if (arguments.own.contains(kParent.name)) TRY(end_with_parent(arguments.own.at(kParent.name)));
  const auto file = arguments.own.find(kReportFile.name);
  TRY_ASSIGN(ops::RunReport report,
             ops::RunReport::open(file == arguments.own.end() ? std::nullopt : std::optional(file->second)));
  return report.finish(launch_and_wait(request, std::move(ignored_signals), report));
}

}  // namespace cordon::cli
