#pragma once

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

struct HostPolicy {
  std::string path{kHostPolicyPath};  // where an administrator sets the ceilings
  Ceilings ceilings;
  // Clean. An absolute entry is a host path; a relative one counts from the top of each writable mount.
  std::vector<std::string> git_exempt_folders;
  // Clean, absolute host paths.
  std::vector<std::string> allowed_sockets;
  std::vector<std::string> unwalked_read_only_trees;
};

// An error names `path`.
Result<HostPolicy> parse_host_policy(std::string_view text, std::string_view path);

}  // namespace cordon::policy
