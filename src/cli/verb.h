#pragma once

#include "base/container_id.h"
#include "cli/command_line.h"
#include "cli/log.h"
#include "ops/context.h"

// What the verbs of cordon-runtime share.
namespace cordon::cli {

struct Invocation {
  const ops::Context& context;
  const Log& log;
  const std::string& host_policy;  // absolute, or empty for the default
  const Arguments& arguments;

  [[nodiscard]] Result<ContainerId> id() const { return ContainerId::parse(arguments.operands().front()); }
};

struct Verb {
  std::string_view name;
  std::string_view summary;  // empty for a verb that help leaves out
  Syntax syntax;
  Result<int> (*run)(const Invocation&);  // gives the exit status
  bool runs_a_command = false;            // then a failure exits 125, 126 or 127, and otherwise 1
};

inline Result<int> exit_status(Result<> result) {
  TRY(std::move(result));
  return 0;
}

std::span<const Verb> launching_verbs();
std::span<const Verb> managing_verbs();
std::span<const Verb> inspecting_verbs();

}  // namespace cordon::cli
