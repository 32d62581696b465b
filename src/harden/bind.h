#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/identity.h"
#include "base/units.h"
#include "harden/override.h"
#include "policy/host_policy.h"
#include "spec/spec.h"

namespace cordon::harden {

// Something inside a host mount that the workload must not change or must not reach.
struct Guard {
  enum class Kind { kReadOnly, kMask };
  Kind kind = Kind::kReadOnly;
  std::string path;  // from the top of the mount, through no link
  InodeId surveyed;
};

// What the survey found at one bind's source.
struct SourceFacts {
  std::string resolved;
  uint32_t mode = 0;  // st_mode
  uint32_t owner = 0;
  uint32_t group = 0;
  std::optional<Bytes> tmpfs_size;  // only for a source bound on /dev/shm
  std::vector<Guard> guards;
};

// A host folder or file as the container gets it.
struct Bind {
  size_t mount_index = 0;  // in the Spec, and among the surveyed sources
  std::string source;
  std::string destination;
  bool is_folder = false;
  uint64_t attributes = 0;  // MOUNT_ATTR_ flags for every depth
  std::vector<Guard> guards;
};

// Judges the bind spec.mounts[index]. Not for /dev/shm, which is replaced.
Result<Bind> harden_bind(const spec::Spec& spec, size_t index, const SourceFacts& facts,
                         const policy::HostPolicy& policy, Overrides& overrides);

}  // namespace cordon::harden
