#include "admission/per_run.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "harden/environment.h"
#include "policy/contract.h"

namespace cordon::admission {
namespace {

using policy::is_hex;

bool is_made_of(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

bool is_in_a_pod(const spec::Spec& spec) {
  return spec.annotations.contains("io.kubernetes.cri.sandbox-id") ||
         spec.annotations.contains("io.kubernetes.pod.uid");
}

// Kubernetes gives each service NAME_SERVICE_HOST, and others that go on from NAME_SERVICE_PORT or NAME_PORT.
bool describes_a_service(std::string_view name, const std::set<std::string_view>& services) {
  constexpr size_t kLongestName = 128;  // a service's has at most 63 characters, and a port's 15
  if (name.size() > kLongestName) return false;
  for (size_t end = name.find('_'); end != std::string_view::npos; end = name.find('_', end + 1)) {
    if (!services.contains(name.substr(0, end))) continue;
    const std::string_view rest = name.substr(end);
    if (rest == "_SERVICE_HOST" || rest == "_SERVICE_PORT" || rest == "_PORT") return true;
    if (rest.starts_with("_SERVICE_PORT_") || rest.starts_with("_PORT_")) return true;
  }
  return false;
}

bool is_pod_uid(std::string_view name) {
  return is_hex(name, 32) || (name.size() == 36 && is_made_of(name, "0123456789abcdef-"));
}

// `before` and `after` are the names on either side.
bool is_engines_id(std::string_view before, std::string_view name, std::string_view after) {
  if (before == "pods" && is_pod_uid(name)) {
    return after == "etc-hosts" || after == "containers" || after == "volumes" || after == "volume-subpaths";
  }
  if (before == "kubernetes.io~projected") {
    constexpr std::string_view kToken = "kube-api-access-";
    return name.starts_with(kToken) && name.size() == kToken.size() + 5;
  }
  if (!is_hex(name, 64)) return false;
  if (before == "volumes") return after == "_data";
  if (before.ends_with("-containers")) return after == "userdata";
  return (before == "containers" || before == "sandboxes") &&
         (after == "hosts" || after == "hostname" || after == "resolv.conf" || after == "mounts");
}

}  // namespace

std::vector<std::string> sealed_environment(const spec::Spec& spec) {
  std::vector<std::string> env = harden::without_repeats(spec.process.env);
  if (!is_in_a_pod(spec)) return env;
  constexpr std::string_view kHost = "_SERVICE_HOST";
  std::set<std::string_view> services;
  for (std::string_view entry : spec.process.env) {
    const std::string_view name = take_until(entry, '=');
    if (name.ends_with(kHost)) services.insert(name.substr(0, name.size() - kHost.size()));
  }
  std::erase_if(env, [&](std::string_view entry) { return describes_a_service(take_until(entry, '='), services); });
  return env;
}

bool is_engines_hostname(std::string_view entry, const spec::Spec& spec) {
  if (take_until(entry, '=') != "HOSTNAME") return false;
  if (is_in_a_pod(spec)) return entry.size() <= 63 && is_made_of(entry, "abcdefghijklmnopqrstuvwxyz0123456789-.");
  return entry == spec.hostname && is_hex(entry, 12);
}

std::vector<std::optional<std::string_view>> lasting_names(std::string_view source) {
  const std::vector<std::string_view> names = split(source, '/');
  std::vector<std::optional<std::string_view>> lasting(names.begin(), names.end());
  for (size_t i = 1; i < names.size(); ++i) {
    if (is_engines_id(names[i - 1], names[i], i + 1 < names.size() ? names[i + 1] : "")) lasting[i].reset();
  }
  // A Pod's termination log: pods/UID/containers/NAME/RANDOM.
  const size_t count = names.size();
  if (count >= 4 && !lasting[count - 4] && names[count - 3] == "containers" && is_hex(names.back(), 8)) {
    lasting.back().reset();
  }
  return lasting;
}

}  // namespace cordon::admission
