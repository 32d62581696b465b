#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "cli/command_line.h"
#include "policy/run_request.h"

namespace cordon::cli {

struct RunArguments {
  policy::RunRequest request;                   // its command may be empty
  std::map<std::string_view, std::string> own;  // those of the caller's own flags that were given; "" for a switch
  bool wants_help = false;
};

// The flags that describe a run, for help and completions.
std::vector<Flag> run_flags();

// Reads "[OPTION|+MEMORY|+TIME]... [--] COMMAND ARGS...", and the policy files that it names. An error has status 2.
Result<RunArguments> parse_run_arguments(std::span<const std::string> words, std::span<const Flag> own_flags = {});

}  // namespace cordon::cli
