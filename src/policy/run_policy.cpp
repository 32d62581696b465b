#include "policy/run_policy.h"

#include <set>

#include "base/text.h"
#include "json/reader.h"
#include "json/writer.h"
#include "policy/run_settings.h"
#include "policy/version.h"

namespace cordon::policy {
namespace {

constexpr std::pair<std::string_view, Variable::Kind> kVariableLists[] = {{"pass_env", Variable::Kind::kPassed},
                                                                          {"unset_env", Variable::Kind::kUnset}};

// Gives a value of the right JSON type as a flag would spell it.
template <class T>
std::string text_of(json::Value value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value.get<bool>() ? "true" : "false";
  } else if constexpr (std::is_arithmetic_v<T>) {
    return cordon::format("{}", value.get<T>());
  } else {
    if (value.kind() == json::Kind::kString) return value.get<std::string>();
    if (std::is_same_v<T, Bytes>) return std::to_string(value.get<uint64_t>());
    value.fail_expecting(std::is_same_v<T, Duration> ? R"(a duration with its unit, like "90s")" : "a string");
    return {};
  }
}

template <class T>
std::vector<std::pair<json::Value, std::string>> texts_of(json::Value value, Slot<T> /*slot*/) {
  if (!value) return {};
  return {{value, text_of<T>(value)}};
}

std::vector<std::pair<json::Value, std::string>> texts_of(json::Value value, ListSlot /*slot*/) {
  return value.list([](json::Value item) { return std::pair{item, item.get<std::string>()}; });
}

void blame(json::Value value, const Result<>& result) {
  if (!result) value.fail("{}", result.error().message);
}

RunPolicy read_policy(json::Value root) {
  check_version(root);
  RunPolicy policy;
  for (const Setting& setting : run_settings()) {
    const json::Value value = (setting.group.empty() ? root : root[setting.group])[setting.key];
    for (const auto& [item, text] : std::visit([&](auto slot) { return texts_of(value, slot); }, setting.slot)) {
      blame(item, set_from_text(policy, setting, text));
    }
  }
  for (const auto [name, value] : root["env"].members()) {
    blame(value, set_variable(policy, name, {.value = value.as<std::string>()}));
  }
  for (const auto& [key, kind] : kVariableLists) {
    for (const json::Value name : root[key].elements()) {
      blame(name, set_variable(policy, name.get<std::string_view>(), {kind}));
    }
  }
  return policy;
}

void write_setting(json::Writer& out, const Setting& setting, const std::vector<std::string>& list) {
  if (!list.empty()) out.field(setting.key, list);
}

template <class T>
void write_setting(json::Writer& out, const Setting& setting, const std::optional<T>& value) {
  if (!value) return;
  if constexpr (std::is_enum_v<T>) {
    out.field(setting.key, split(setting.value, '|').at(static_cast<size_t>(*value)));
  } else if constexpr (std::is_same_v<T, Bytes>) {
    out.field(setting.key, value->count);
  } else if constexpr (std::is_same_v<T, Duration>) {
    out.field(setting.key, value->text());
  } else {
    out.field(setting.key, *value);
  }
}

void write_group(json::Writer& out, const RunPolicy& policy, std::string_view group) {
  for (const Setting& setting : run_settings()) {
    if (setting.group == group) std::visit([&](auto slot) { write_setting(out, setting, policy.*slot); }, setting.slot);
  }
}

void write_variables(json::Writer& out, const RunPolicy& policy) {
  out.begin_object("env");
  for (const auto& [name, variable] : policy.variables) {
    if (variable.kind == Variable::Kind::kSet) out.field(name, variable.value);
  }
  out.end_object();
  for (const auto& [key, kind] : kVariableLists) {
    out.begin_array(key);
    for (const auto& [name, variable] : policy.variables) {
      if (variable.kind == kind) out.value(name);
    }
    out.end_array();
  }
}

void merge_setting(std::vector<std::string>& list, const std::vector<std::string>& later) {
  std::set<std::string> known(list.begin(), list.end());
  for (const std::string& item : later) {
    if (known.insert(item).second) list.push_back(item);
  }
}

template <class T>
void merge_setting(std::optional<T>& value, const std::optional<T>& later) {
  if (later) value = later;
}

}  // namespace

Result<RunPolicy> parse_run_policy(std::string_view text, std::string_view path) {
  return in_context("read the policy " + quote(path), json::read(text, json::Mode::kStrict, read_policy));
}

std::string write_run_policy(const RunPolicy& policy) {
  json::Writer out(json::Writer::Layout::kIndented);
  out.begin_object().field("version", kVersion);
  write_group(out, policy, "");
  write_variables(out, policy);
  for (const std::string_view group : {"limits", "restart"}) {
    write_group(out.begin_object(group), policy, group);
    out.end_object();
  }
  return out.end_object().take();
}

void merge(RunPolicy& policy, const RunPolicy& later) {
  for (const Setting& setting : run_settings()) {
    std::visit([&](auto slot) { merge_setting(policy.*slot, later.*slot); }, setting.slot);
  }
  for (const auto& [name, variable] : later.variables) policy.variables[name] = variable;
}

Result<> set_variable(RunPolicy& policy, std::string_view name, Variable variable) {
  if (name.empty() || name.find('=') != std::string_view::npos) {
    return fail(R"(a variable's name cannot be empty or hold "=")");
  }
  policy.variables[std::string(name)] = std::move(variable);
  return {};
}

}  // namespace cordon::policy
