#pragma once

#include <span>
#include <string_view>
#include <variant>

#include "policy/run_policy.h"

// One table gives each setting of a run its key, its flag and its help, so a file can say all that flags can.
namespace cordon::policy {

template <class T>
using Slot = std::optional<T> RunPolicy::*;
using ListSlot = std::vector<std::string> RunPolicy::*;

struct Setting {
  std::string_view group;  // the object that holds the key; empty for the top level
  std::string_view key;
  std::string_view flag;
  std::string_view value;  // what help calls the value; for an enumeration, its words in order, with "|" between
  std::string_view help;
  std::variant<ListSlot, Slot<bool>, Slot<std::string>, Slot<Bytes>, Slot<Duration>, Slot<uint64_t>, Slot<double>,
               Slot<WaitFor>, Slot<Enforcement>, Slot<RestartOn>, Slot<DeadlineScope>>
      slot;
  double lowest = 0;  // for a number; a duration must be above zero when this is
  double highest = 1'000'000;
};

std::span<const Setting> run_settings();

// Adds to a list, and replaces any other value. A switch takes "true" or "false".
Result<> set_from_text(RunPolicy& policy, const Setting& setting, std::string_view text);

}  // namespace cordon::policy
