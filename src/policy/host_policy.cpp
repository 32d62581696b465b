#include "policy/host_policy.h"

#include <cmath>
#include <set>

#include "base/path.h"
#include "base/text.h"
#include "json/reader.h"
#include "policy/bounds.h"
#include "policy/contract.h"
#include "policy/version.h"

namespace cordon::policy {
namespace {

bool asks_for_no_limit(json::Value value) {
  if (value.kind() == json::Kind::kNumber) return value.get<double>() <= 0;
  if (value.kind() != json::Kind::kString) return value.kind() == json::Kind::kFalse;
  const std::string word = lower_case(trim(value.get<std::string_view>()));
  return word == "0" || word.starts_with('-') || word == "unlimited" || word == "max" || word == "infinity" ||
         word == "none" || word == "off";
}

template <class T>
std::optional<T> read_ceiling(json::Value value, T (*read)(json::Value)) {
  if (!value) return std::nullopt;
  const T ceiling = asks_for_no_limit(value) ? T{} : read(value);
  if (ceiling == T{}) {
    value.fail("a ceiling cannot be switched off; give a value above zero, or leave it out for the built-in one");
  }
  return ceiling;
}

Bytes read_memory(json::Value value) {
  Bytes memory;
  if (value.kind() == json::Kind::kString) {
    memory = value.take(Bytes::parse(value.get<std::string_view>()));
  } else if (value.kind() == json::Kind::kNumber) {
    value.read(memory.count, 1, uint64_t{1} << 62);
  }
  if (memory < kLeastMemory) value.fail_expecting("a size of 1 MiB or more, like \"4GiB\" or a count of bytes");
  return memory;
}

uint64_t read_pids(json::Value value) {
  uint64_t pids = 0;
  value.read(pids, 1, kMostPids);
  return pids;
}

uint64_t read_millicpus(json::Value value) {
  const auto cpus = value.get<double>();
  if (cpus >= kLeastCpus && cpus <= 1'000'000) return static_cast<uint64_t>(std::llround(cpus * 1000));
  value.fail_expecting("a number from 0.01 to 1000000");
  return 0;
}

Duration read_deadline(json::Value value) {
  if (value.kind() != json::Kind::kString) value.fail_expecting("a duration with its unit, like \"90s\" or \"1h\"");
  return value.take(Duration::parse(value.get<std::string_view>()));
}

std::string read_path(json::Value value) {
  const auto text = value.as<std::string>();
  const std::string cleaned = path::clean(text);
  if (("/" + text + "/").find("/../") != std::string::npos) {
    value.fail("{} holds \"..\"; write the path without it", quote(text));
  } else if (cleaned == "/") {
    value.fail("{} would cover everything, and no clause can be switched off; name a narrower path", quote(text));
  } else if (text == "~" || text.starts_with("~/")) {
    value.fail("{} starts with \"~\", which only a shell expands; write the path in full", quote(text));
  }
  return text.starts_with('/') ? cleaned : cleaned.substr(1);
}

std::string read_absolute_path(json::Value value) {
  std::string cleaned = read_path(value);
  if (!cleaned.starts_with('/')) value.fail_expecting("an absolute path");
  return cleaned;
}

Ceilings read_ceilings(json::Value ceilings) {
  return {.memory = read_ceiling(ceilings["memory"], read_memory),
          .pids = read_ceiling(ceilings["pids"], read_pids),
          .millicpus = read_ceiling(ceilings["cpus"], read_millicpus),
          .deadline = read_ceiling(ceilings["deadline"], read_deadline)};
}

std::string read_digest(json::Value value) {
  std::string digest = lower_case(trim(value.as<std::string_view>()));
  if (!is_digest(digest)) value.fail_expecting("\"sha256:\" and 64 hexadecimal digits, as `cordon plan` prints them");
  return digest;
}

Grant read_grant(json::Value value, const HostPolicy& policy) {
  Grant grant{.id = value["id"].take(parse_name(value["id"].as<std::string_view>())),
              .profile = value["profile"].as<std::string>(),
              .caller_uids = value["caller_uids"].as<std::vector<uint32_t>>(),
              .workloads = value["workloads"].required().list(read_digest)};
  value["revision"].required().read(grant.revision, 1, kLargestCounter);
  if (!policy.profiles.contains(grant.profile)) value["profile"].fail("{} is not in profiles", quote(grant.profile));
  return grant;
}

void read_grants(json::Value root, HostPolicy& policy) {
  root["epoch"].read(policy.epoch, 0, kLargestCounter);
  root["require_contract"].read(policy.require_contract);
  for (const auto [name, profile] : root["profiles"].members()) {
    policy.profiles.emplace(profile.take(parse_name(name)), read_ceilings(profile["ceilings"].required()));
  }
  std::set<std::string> ids;
  for (const json::Value grant : root["grants"].elements()) {
    const std::string& id = policy.grants.emplace_back(read_grant(grant, policy)).id;
    if (!ids.insert(id).second) grant["id"].fail("{} names an earlier grant too; give each its own id", quote(id));
  }
}

HostPolicy read_policy(json::Value root, std::string_view path) {
  check_version(root);
  HostPolicy policy{.path = std::string(path),
                    .ceilings = read_ceilings(root["ceilings"]),
                    .git_exempt_folders = root["git_exempt_folders"].list(read_path),
                    .allowed_sockets = root["allowed_sockets"].list(read_absolute_path),
                    .unwalked_read_only_trees = root["unwalked_read_only_trees"].list(read_absolute_path)};
  read_grants(root, policy);
  return policy;
}

}  // namespace

Result<HostPolicy> parse_host_policy(std::string_view text, std::string_view path) {
  auto policy = json::read(text, json::Mode::kStrict, [&](json::Value root) { return read_policy(root, path); });
  if (!policy) return prefixed("read host policy " + quote(path), policy.error());
  return policy;
}

}  // namespace cordon::policy
