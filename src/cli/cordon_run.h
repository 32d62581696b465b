#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/cordon_command.h"

namespace cordon::cli {

inline constexpr std::string_view kRunSummary =
    "Run a command with the system read-only, the current folder writable, limits, and no network.";

// Call it ahead of enter_process, which resets them.
std::vector<int> find_ignored_signals();

// `words` follow "cordon" or "cordon run".
Result<int> run_in_box(std::span<const std::string> words, std::vector<int> ignored_signals);

std::string run_help();
// `topics` holds one topic or command at most.
Result<std::string> help_on(std::span<const std::string> topics, std::span<const Command* const> commands);

}  // namespace cordon::cli
