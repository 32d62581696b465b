#pragma once

#include "cli/command_line.h"
#include "policy/run_request.h"

// The commands of `cordon`. Each is defined in a cordon_NAME.cpp, and listed in cordon_main.cpp.
namespace cordon::cli {

// The man page and the completions are made from the help that these fields give.
struct Command {
  std::string_view name;
  std::string_view summary;
  Syntax syntax;
  Result<int> (*run)(const Arguments&);  // gives the exit status
  // In place of `run`, for a command that reads its own words and gives its own help.
  Result<int> (*run_words)(const Command&, std::span<const std::string>) = nullptr;
};

inline Failure usage_error(Failure failure) {
  failure.value().status = policy::kStatusUsage;
  return failure;
}

extern const Command kInstall;
extern const Command kCheck;
extern const Command kConfirm;
extern const Command kDoctor;
extern const Command kPolicy;
extern const Command kUninstall;
extern const Command kPlan;
extern const Command kInspect;
extern const Command kReport;
extern const Command kAudit;
extern const Command kClean;

}  // namespace cordon::cli
