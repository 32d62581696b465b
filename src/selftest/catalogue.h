#pragma once

#include <span>

#include "selftest/attempts.h"

namespace cordon::selftest {

// What the host must see, where a probe cannot live to tell.
enum class Evidence : uint8_t { kOwnWord, kMemoryStatus, kDeadlineStatus, kRefusal, kFreeLock };

struct Probe {
  std::string_view clause;
  std::string_view name;
  std::string_view tries;
  Finding (*attempt)(const Targets&);
  Trial trial = Trial::kReach;
  Evidence evidence = Evidence::kOwnWord;
};

// In the contract's order, which within a trial is the order in which they run.
std::span<const Probe> probes();

}  // namespace cordon::selftest
