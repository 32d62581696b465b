#include "cli/cordon_run.h"

#include <poll.h>

#include <csignal>

#include "cli/cordon_run_arguments.h"
#include "cli/entry.h"
#include "ops/supervise.h"
#include "report/report_text.h"
#include "sys/file.h"
#include "sys/process.h"

namespace cordon::cli {
namespace {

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
  const std::vector<Flag> flags = run_flags();
  return help_text("cordon run", kRunSummary, {flags, "[+MEMORY] [+TIME] [--] COMMAND [ARG]..."});
}

Result<int> run_in_box(std::span<const std::string> words, std::vector<int> ignored_signals) {
  TRY_ASSIGN(const RunArguments arguments, parse_run_arguments(words));
  if (arguments.wants_help) return print(run_help()).map([] { return 0; });
  const policy::RunRequest& request = arguments.request;
  if (request.command.empty() && !request.policy.shell.value_or(false)) {
    return usage_error(fail("no command was given; see cordon --help"));
  }
  TRY(ops::prepare_to_launch(0));
  launch::PrivateNetwork network;
  TRY_ASSIGN(ops::Invocation invocation, ops::make_invocation(request));
  spec::Spec& spec = invocation.job.spec;
  if (spec.invocation) spec.invocation->ignored_signals = std::move(ignored_signals);
  if (!request.policy.quiet.value_or(false)) {
    invocation.context.on_warning = tell;
    invocation.context.on_overrides = [&](const harden::Overrides& overrides) { tell_overrides(overrides, spec); };
  }
  report::Report whole;
  const bool wants_summary = request.policy.summary.value_or(false);
  if (wants_summary)
    invocation.context.on_report = [&](const report::Report& last) { report::add_attempt(whole, last); };
  Result<int> status = ops::supervise(request, invocation, network);
  if (wants_summary) tell(report::summary_line(whole));
  return status;
}

}  // namespace cordon::cli
