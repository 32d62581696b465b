#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// TOML as a flat list of settings, so that only one file compiles toml++.
namespace cordon::install::toml {

using Key = std::vector<std::string>;

Key operator/(Key key, std::string_view name);
bool is_under(const Key& key, const Key& table);

// As a table's header has it, without the brackets.
std::string spell(const Key& key);

class Settings {
 public:
  // Each string, integer or boolean as text: one for a plain value, and any number for an array.
  using Values = std::map<Key, std::vector<std::string>>;

  static Result<Settings> parse(std::string_view text);

  // Whether there is such a value or table.
  [[nodiscard]] bool has(const Key& key) const;
  [[nodiscard]] std::vector<std::string> list(const Key& key) const;
  [[nodiscard]] std::string text(const Key& key) const;  // the first of the list, or ""
  [[nodiscard]] const Values& values() const { return values_; }

 private:
  Values values_;
  std::vector<Key> tables_;
};

}  // namespace cordon::install::toml
