#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/identity.h"
#include "spec/invocation.h"
#include "spec/mount.h"
#include "spec/process.h"
#include "spec/resources.h"
#include "spec/seccomp_profile.h"

// What the caller asked for: well-typed, and not yet judged.
namespace cordon::spec {

struct Hook {
  std::string path;  // absolute
  std::vector<std::string> args;
  std::vector<std::string> env;
  std::optional<int> timeout_seconds;
};

struct Hooks {
  std::vector<Hook> prestart, create_runtime, create_container, start_container, poststart, poststop;
};

struct Namespace {
  uint64_t kind = 0;  // a CLONE_NEW flag; each appears at most once
  std::string path;   // empty for a new one
};

struct TimeOffset {
  std::string clock;  // "monotonic" or "boottime"
  int64_t seconds = 0;
  uint32_t nanoseconds = 0;
};

struct Spec {
  std::string oci_version;
  std::string root_path;  // absolute; empty for a root that holds only the mounts, which config.json cannot ask for
  bool root_read_only = false;
  Process process;
  std::string hostname;
  std::string domainname;
  std::vector<Mount> mounts;
  Hooks hooks;
  std::map<std::string, std::string> annotations;

  std::vector<Namespace> namespaces;
  std::vector<IdRange> uid_mappings, gid_mappings;
  std::vector<TimeOffset> time_offsets;
  std::vector<std::string> device_paths;
  std::vector<std::string> network_devices;
  std::map<std::string, std::string> sysctls;
  std::string cgroups_path;
  Resources resources;
  std::optional<SeccompProfile> seccomp;
  std::string root_propagation;
  std::vector<std::string> masked_paths, read_only_paths;
  std::string mount_label;
  std::optional<unsigned long> personality;  // PER_LINUX or PER_LINUX32

  std::optional<Invocation> invocation;

  // Fields that were set and that Cordon does not apply, such as "linux.intelRdt".
  std::vector<std::string> unapplied_fields;

  [[nodiscard]] const Namespace* find_namespace(uint64_t kind) const {
    for (const Namespace& entry : namespaces) {
      if (entry.kind == kind) return &entry;
    }
    return nullptr;
  }
};

}  // namespace cordon::spec
