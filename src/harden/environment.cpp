#include "harden/environment.h"

#include <unordered_map>

#include "base/format.h"

namespace cordon::harden {
namespace {

std::string_view name_in(std::string_view entry) { return entry.substr(0, entry.find('=')); }

}  // namespace

std::optional<std::string_view> find_variable(std::span<const std::string> env, std::string_view name) {
  std::optional<std::string_view> value;
  for (const std::string_view entry : env) {
    if (entry.size() > name.size() && name_in(entry) == name) value = entry.substr(name.size() + 1);
  }
  return value;
}

void set_variable(std::vector<std::string>& env, std::string_view name, std::string_view value) {
  std::string assignment = cordon::format("{}={}", name, value);
  std::erase_if(env, [&](const std::string& entry) { return name_in(entry) == name; });
  env.push_back(std::move(assignment));
}

std::string requested_home(const spec::Process& process, const ProcessFacts& facts) {
  const std::string_view given = find_variable(process.env, "HOME").value_or("");
  return given.empty() ? facts.passwd_home.value_or("/") : std::string(given);
}

std::vector<std::string> without_repeats(std::span<const std::string> env) {
  std::vector<std::string> kept;
  std::unordered_map<std::string_view, size_t> places;
  for (const std::string& entry : env) {
    const auto [place, is_new] = places.try_emplace(name_in(entry), kept.size());
    if (is_new) kept.emplace_back();
    kept[place->second] = entry;
  }
  return kept;
}

}  // namespace cordon::harden
