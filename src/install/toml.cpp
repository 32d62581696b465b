#include "install/toml.h"

#define TOML_ENABLE_FORMATTERS 0
#define TOML_EXCEPTIONS 0
#include <toml++/toml.h>

#include <algorithm>

#include "base/text.h"
#include "install/json_text.h"

namespace cordon::install::toml {
namespace {

constexpr size_t kDeepest = 32;
// toml++ recurses once for each part of a dotted key, and sets no limit of its own.
constexpr ptrdiff_t kMostDotsInLine = 2000;

void append_scalar(std::vector<std::string>& items, const ::toml::node& node) {
  if (const auto* text = node.as_string()) items.push_back(text->get());
  if (const auto* number = node.as_integer()) items.push_back(std::to_string(number->get()));
  if (const auto* flag = node.as_boolean()) items.emplace_back(flag->get() ? "true" : "false");
}

Result<> flatten(const ::toml::node& node, const Key& key, Settings::Values& values, std::vector<Key>& tables) {
  if (key.size() > kDeepest) return fail("the TOML nests more than {} deep", kDeepest);
  if (const auto* table = node.as_table()) {
    tables.push_back(key);
    for (const auto& [name, member] : *table) TRY(flatten(member, key / name.str(), values, tables));
    return {};
  }
  std::vector<std::string>& items = values[key];
  append_scalar(items, node);
  if (const auto* array = node.as_array()) {
    for (const ::toml::node& element : *array) append_scalar(items, element);
  }
  return {};
}

}  // namespace

Key operator/(Key key, std::string_view name) {
  key.emplace_back(name);
  return key;
}

bool is_under(const Key& key, const Key& table) { return std::ranges::mismatch(key, table).in2 == table.end(); }

std::string spell(const Key& key) {
  Key parts = key;
  for (std::string& part : parts) {
    if (part.find('.') != std::string::npos) part = string_literal(part);
  }
  return join(parts, ".");
}

Result<Settings> Settings::parse(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return fail("the text has zero bytes; save the file as UTF-8");
  for (const std::string_view line : split(text, '\n')) {
    if (std::ranges::count(line, '.') > kMostDotsInLine) return fail("a line has over {} dots", kMostDotsInLine);
  }
  const ::toml::parse_result parsed = ::toml::parse(text);
  if (!parsed) {
    const ::toml::source_position where = parsed.error().source().begin;
    return fail("invalid TOML at line {}, column {} ({})", where.line, where.column,
                printable(parsed.error().description()));
  }
  Settings settings;
  TRY(flatten(parsed.table(), {}, settings.values_, settings.tables_));
  return settings;
}

bool Settings::has(const Key& key) const {
  return values_.contains(key) || std::ranges::find(tables_, key) != tables_.end();
}

std::vector<std::string> Settings::list(const Key& key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? std::vector<std::string>() : found->second;
}

std::string Settings::text(const Key& key) const {
  const std::vector<std::string> items = list(key);
  return items.empty() ? "" : items.front();
}

}  // namespace cordon::install::toml
