#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harden/host_facts.h"

namespace cordon::harden {

// Of two entries with one name, the later counts.
std::optional<std::string_view> find_variable(std::span<const std::string> env, std::string_view name);
void set_variable(std::vector<std::string>& env, std::string_view name, std::string_view value);

// The HOME that runc would give: the caller's, else the one in passwd, else "/".
std::string requested_home(const spec::Process& process, const ProcessFacts& facts);

// Keeps the place of each name's first entry and the value of its last.
std::vector<std::string> without_repeats(std::span<const std::string> env);

}  // namespace cordon::harden
