#pragma once

#include <string_view>

#include "base/result.h"
#include "support/require.h"

// Each takes any bytes, and throws when a parser breaks a promise.
namespace cordon::fuzz {

using Target = void(std::string_view input);

Target config, process, policies, contract, state, budgets, git, engines, tables;

// Whether the input was accepted. A refusal must give its reason.
template <class T>
bool accepted(const Result<T>& result) {
  REQUIRE(result || !result.error().message.empty());
  return result.has_value();
}

// What Cordon wrote for programs, and for people.
void require_json(std::string_view text);
void require_plain_lines(std::string_view text);

}  // namespace cordon::fuzz
