#include <algorithm>

#include "base/text.h"
#include "client/bridge.h"
#include "policy/run_settings.h"
#include "sys/file.h"

namespace cordon {
namespace {

using client::or_throw;
using client::refuse_nul;

std::string key_of(const policy::Setting& setting) {
  return setting.group.empty() ? std::string(setting.key) : cordon::format("{}.{}", setting.group, setting.key);
}

Result<> set_key(policy::RunPolicy& settings, std::string_view key, std::string_view value) {
  const auto table = policy::run_settings();
  const auto found = std::ranges::find(table, key, key_of);
  if (found == table.end()) return fail("there is no such key; run-policy.schema.json lists them");
  TRY(refuse_nul(value));
  return policy::set_from_text(settings, *found, value);
}

void set_variable_or_throw(policy::RunPolicy& settings, std::string_view name, policy::Variable variable) {
  Result<> result = refuse_nul(std::string(name) + variable.value);
  if (result) result = policy::set_variable(settings, name, std::move(variable));
  or_throw(in_context("set the variable " + quote(name), std::move(result)));
}

Policy& set_time(Policy& policy, std::string_view key, std::chrono::nanoseconds time) {
  if (time.count() < 0) throw Exception(cordon::format("set {}: the time is negative", quote(key)));
  return policy.set(key, Duration{time.count()}.text());
}

}  // namespace

inline namespace v1 {

Exception::~Exception() = default;

struct Policy::Settings : policy::RunPolicy {};

const policy::RunPolicy& PolicyAccess::settings(const Policy& policy) { return *policy.settings_; }

Policy::Policy() : settings_(std::make_unique<Settings>()) {}
Policy::Policy(const Policy& other) : settings_(std::make_unique<Settings>(*other.settings_)) {}
Policy::~Policy() = default;

Policy& Policy::operator=(const Policy& other) {
  if (this != &other) *settings_ = *other.settings_;
  return *this;
}

Policy Policy::system() { return Policy().preset("system"); }
Policy Policy::workspace(std::string_view folder) { return system().read_write(folder).working_dir(folder); }

Policy Policy::from_json(std::string_view text) {
  if (text.size() > policy::kLargestRunPolicy.count) {
    throw Exception("read the policy: it is larger than " + policy::kLargestRunPolicy.text());
  }
  Policy parsed;
  *parsed.settings_ = {or_throw(policy::parse_run_policy(text, "from_json"))};
  return parsed;
}

Policy Policy::from_file(const std::string& path) {
  const Result<std::string> text =
      refuse_nul(path).and_then([&] { return sys::read_file(sys::kCwd, path, policy::kLargestRunPolicy); });
  Policy parsed;
  *parsed.settings_ = {or_throw(policy::parse_run_policy(or_throw(in_context("read the policy", text)), path))};
  return parsed;
}

std::string Policy::to_json() const { return policy::write_run_policy(*settings_); }

Policy& Policy::merge(const Policy& later) {
  if (this != &later) policy::merge(*settings_, *later.settings_);
  return *this;
}

Policy& Policy::set(std::string_view key, std::string_view value) {
  or_throw(in_context("set " + quote(key), set_key(*settings_, key, value)));
  return *this;
}

Policy& Policy::read_only(std::string_view path) { return set("read_only_paths", path); }
Policy& Policy::read_write(std::string_view path) { return set("read_write_paths", path); }
Policy& Policy::tmpfs(std::string_view path) { return set("tmpfs_paths", path); }
Policy& Policy::working_dir(std::string_view path) { return set("working_dir", path); }
Policy& Policy::preset(std::string_view name) { return set("presets", name); }
Policy& Policy::python(std::string_view interpreter) { return set("python", interpreter); }
Policy& Policy::python_venv(std::string_view folder) { return set("python_venv", folder); }
Policy& Policy::ruby(std::string_view interpreter) { return set("ruby", interpreter); }
Policy& Policy::allow_network(bool allowed) { return set("allow_network", allowed ? "true" : "false"); }
Policy& Policy::memory(std::uint64_t bytes) { return memory(std::to_string(bytes)); }
Policy& Policy::memory(std::string_view size) { return set("limits.memory", size); }
Policy& Policy::pids(std::uint64_t count) { return set("limits.pids", std::to_string(count)); }
Policy& Policy::cpus(double count) { return set("limits.cpus", cordon::format("{}", count)); }
Policy& Policy::deadline(std::chrono::nanoseconds time) { return set_time(*this, "limits.deadline", time); }
Policy& Policy::limit_grace(std::chrono::nanoseconds time) { return set_time(*this, "limits.limit_grace", time); }
Policy& Policy::signal_grace(std::chrono::nanoseconds time) { return set_time(*this, "limits.signal_grace", time); }

Policy& Policy::env(std::string_view name, std::string_view value) {
  set_variable_or_throw(*settings_, name, {.value = std::string(value)});
  return *this;
}

Policy& Policy::pass_env(std::string_view name) {
  set_variable_or_throw(*settings_, name, {policy::Variable::Kind::kPassed});
  return *this;
}

Policy& Policy::unset_env(std::string_view name) {
  set_variable_or_throw(*settings_, name, {policy::Variable::Kind::kUnset});
  return *this;
}

}  // namespace v1
}  // namespace cordon
