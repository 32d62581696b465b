#include <algorithm>

#include "base/text.h"
#include "cli/cordon_run.h"
#include "cli/entry.h"
#include "selftest/probe.h"
#include "sys/file.h"

namespace cordon::cli {
namespace {

constexpr const Command* kCommands[] = {
    &kPlan, &kInspect, &kReport, &kAudit, &kClean, &kDoctor, &kCheck, &kConfirm, &kPolicy, &kInstall, &kUninstall,
};

Result<int> show(std::string_view text) {
  TRY(print(text));
  return 0;
}

Result<int> run_command(const Command& command, std::span<const std::string> words) {
  if (command.run_words != nullptr) return command.run_words(command, words);
  const Result<Arguments> arguments = Arguments::parse(command.syntax, words);
  if (!arguments) return usage_error(prefixed(command.name, arguments.error()));
  if (!arguments->has("help")) return command.run(*arguments);
  return show(help_text(cordon::format("cordon {}", command.name), command.summary, command.syntax));
}

Result<int> dispatch(std::span<const std::string> words) {
  std::vector<int> ignored_signals = find_ignored_signals();
  TRY(enter_process());
  if (words.empty()) return usage_error(fail("no command was given; see cordon --help"));
  const std::string& first = words.front();
  if (first == "--help" || first == "-h") return help_on({}, kCommands).and_then(show);
  if (first == selftest::kProbeFlag) return selftest::run_probe(words.subspan(1));
  if (first == "--version") return show("cordon version " CORDON_VERSION "\n");
  const auto* found = std::ranges::find(kCommands, first, &Command::name);
  if (found != std::end(kCommands)) return run_command(**found, words.subspan(1));
  if (first == "help") return help_on(words.subspan(1), kCommands).and_then(show);
  return run_in_box(words.subspan(first == "run" ? 1 : 0), std::move(ignored_signals));
}

}  // namespace
}  // namespace cordon::cli

int main(int count, char** words) {
  using namespace cordon;
  const Result<int> status = cli::dispatch(std::vector<std::string>(words + std::min(count, 1), words + count));
  if (status) return *status;
  std::ignore = sys::write_all(sys::BorrowedFd(STDERR_FILENO), "cordon: " + printable(status.error().message) + "\n");
  return status.error().status;
}
