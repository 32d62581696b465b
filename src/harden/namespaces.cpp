#include <linux/sched.h>

#include <algorithm>

#include "base/path.h"
#include "base/text.h"
#include "harden/rules.h"

namespace cordon::harden {
namespace {

struct AlwaysNew {
  uint64_t kind;
  std::string_view name;
  Clause clause;
};

constexpr std::array kAlwaysNew{
    AlwaysNew{CLONE_NEWNET, "network", Clause::kNetwork}, AlwaysNew{CLONE_NEWPID, "pid", Clause::kHost},
    AlwaysNew{CLONE_NEWIPC, "ipc", Clause::kHost},        AlwaysNew{CLONE_NEWUTS, "uts", Clause::kHost},
    AlwaysNew{CLONE_NEWNS, "mount", Clause::kHost},       AlwaysNew{CLONE_NEWCGROUP, "cgroup", Clause::kHost},
    AlwaysNew{CLONE_NEWTIME, "time", Clause::kHost},
};

void record_shared_namespaces(const spec::Spec& spec, Overrides& overrides) {
  for (const auto& [kind, name, clause] : kAlwaysNew) {
    const spec::Namespace* entry = spec.find_namespace(kind);
    const bool absence_is_usual = kind == CLONE_NEWCGROUP || kind == CLONE_NEWTIME;
    if (entry == nullptr ? absence_is_usual : entry->path.empty()) continue;
    overrides.push_back({clause, cordon::format("linux.namespaces.{}", name),
                         entry == nullptr ? "the host's" : entry->path, "a new one",
                         "the workload shares no namespace"});
  }
  if (!spec.network_devices.empty()) {
    overrides.push_back({Clause::kNetwork, "linux.netDevices", join(spec.network_devices, ","), "none",
                         "the workload has only loopback"});
  }
}

Result<std::optional<UserNamespace>> harden_user_namespace(const spec::Spec& spec) {
  const spec::Namespace* entry = spec.find_namespace(CLONE_NEWUSER);
  if (entry == nullptr) {
    if (spec.uid_mappings.empty() && spec.gid_mappings.empty()) return std::nullopt;
    return fail("linux.uidMappings: mappings need a user namespace; add one to linux.namespaces");
  }
  if (entry->path.empty() && (spec.uid_mappings.empty() || spec.gid_mappings.empty())) {
    return fail("linux.namespaces: a new user namespace needs linux.uidMappings and linux.gidMappings");
  }
  return UserNamespace{entry->path, spec.uid_mappings, spec.gid_mappings};
}

// As in sysctl.conf: dots separate, and a slash stands for a dot within a name, unless a slash comes first.
std::string sysctl_path(std::string name) {
  const size_t first = name.find_first_of("./");
  if (first == std::string::npos || name[first] == '/') return name;
  for (char& letter : name) {
    if (letter == '.' || letter == '/') letter = letter == '.' ? '/' : '.';
  }
  return name;
}

bool is_namespaced(const std::string& sysctl) {
  constexpr std::string_view kNames[] = {"kernel/domainname", "kernel/msgmax", "kernel/msgmnb",
                                         "kernel/msgmni",     "kernel/sem",    "kernel/shm_rmid_forced",
                                         "kernel/shmall",     "kernel/shmmax", "kernel/shmmni"};
  if (path::clean(sysctl) != "/" + sysctl) return false;
  return sysctl.starts_with("net/") || sysctl.starts_with("fs/mqueue/") || std::ranges::count(kNames, sysctl) != 0;
}

std::vector<std::pair<std::string, std::string>> harden_sysctls(const spec::Spec& spec, Overrides& overrides) {
  // With no capability, this is the only way to listen on port 80.
  std::vector<std::pair<std::string, std::string>> sysctls{{"net/ipv4/ip_unprivileged_port_start", "0"}};
  for (const auto& [name, value] : spec.sysctls) {
    std::string path = sysctl_path(name);
    if (path == sysctls.front().first) {
      sysctls.front().second = value;
    } else if (is_namespaced(path)) {
      sysctls.emplace_back(std::move(path), value);
    } else {
      overrides.push_back({Clause::kKernel, "linux.sysctl." + name, value, "not set",
                           "only settings of the container's own namespaces are applied"});
    }
  }
  return sysctls;
}

}  // namespace

Result<Namespaces> harden_namespaces(const spec::Spec& spec, Overrides& overrides) {
  record_shared_namespaces(spec, overrides);
  Namespaces namespaces{.hostname = spec.hostname, .domainname = spec.domainname};
  if (const spec::Namespace* network = spec.find_namespace(CLONE_NEWNET)) {
    namespaces.engine_wants_network = network->path.empty();
    namespaces.engine_network_path = network->path;
  }
  if (const spec::Namespace* uts = spec.find_namespace(CLONE_NEWUTS)) namespaces.uts_to_copy = uts->path;
  if (spec.find_namespace(CLONE_NEWTIME) != nullptr || !spec.time_offsets.empty()) namespaces.time = spec.time_offsets;
  TRY_ASSIGN(namespaces.user, harden_user_namespace(spec));
  namespaces.sysctls = harden_sysctls(spec, overrides);
  return namespaces;
}

}  // namespace cordon::harden
