#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"

namespace cordon::policy {

inline constexpr std::string_view kHostPolicyPath = "/etc/cordon/host-policy.json";

inline constexpr Bytes kBuiltInMemory = gibibytes(4);
inline constexpr uint64_t kBuiltInPids = 4096;
inline constexpr uint64_t kBuiltInMillicpus = 4000;
inline constexpr Duration kBuiltInDeadline = seconds(3600);

// Each is above zero. Where one is absent, the built-in ceiling applies.
struct Ceilings {
  std::optional<Bytes> memory;
  std::optional<uint64_t> pids;
  std::optional<uint64_t> millicpus;
  std::optional<Duration> deadline;
};

// Lets these callers run these workloads under a profile's ceilings.
struct Grant {
  std::string id;
  uint64_t revision = 0;
  std::string profile;  // a key of HostPolicy::profiles
  std::vector<uint32_t> caller_uids;
  std::vector<std::string> workloads;  // digests
};

struct HostPolicy {
  std::string path{kHostPolicyPath};  // where an administrator sets the ceilings
  Ceilings ceilings;
  // Clean. An absolute entry is a host path; a relative one counts from the top of each writable mount.
  std::vector<std::string> git_exempt_folders;
  // Clean, absolute host paths.
  std::vector<std::string> allowed_sockets;
  std::vector<std::string> unwalked_read_only_trees;

  uint64_t epoch = 0;
  bool require_contract = false;
  std::map<std::string, Ceilings> profiles;
  std::vector<Grant> grants;  // each id once
};

// An error names `path`.
Result<HostPolicy> parse_host_policy(std::string_view text, std::string_view path);

}  // namespace cordon::policy
