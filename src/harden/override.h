#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace cordon::harden {

enum class Clause { kNetwork, kCapabilities, kRoot, kGit, kLimits, kDeadline, kHost, kKernel, kSystemCalls };

inline constexpr std::array<std::string_view, 9> kClauseNames{
    "network", "capabilities", "root", "git", "limits", "deadline", "host", "kernel", "system-calls"};

constexpr std::string_view name_of(Clause clause) { return kClauseNames[static_cast<size_t>(clause)]; }

// A request that was not met as written. It never holds an environment value.
struct Override {
  Clause clause = Clause::kHost;
  std::string field;  // "mounts[3].options"
  std::string requested;
  std::string effective;
  std::string reason;
};

using Overrides = std::vector<Override>;

}  // namespace cordon::harden
