#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/identity.h"
#include "base/units.h"
#include "harden/override.h"
#include "harden/source_table.h"
#include "policy/host_policy.h"
#include "spec/spec.h"

namespace cordon::harden {

// Something inside a host mount that the workload must not change or must not reach.
struct Guard {
  enum class Kind { kMask, kReadOnly, kPin };  // a pinned folder only keeps its place
  Kind kind = Kind::kReadOnly;
  std::string path;  // from the top of the mount, through no link
  InodeId surveyed;  // only for kReadOnly
  Clause clause = Clause::kGit;
};

// What the survey found at one bind's source.
struct SourceFacts {
  std::string resolved;
  uint32_t mode = 0;  // st_mode
  uint32_t owner = 0;
  uint32_t group = 0;
  std::optional<Bytes> tmpfs_size;  // only for a source bound on /dev/shm
  std::vector<Guard> guards;
  Verdict verdict;
  bool is_git_metadata = false;  // the source as a whole
  bool may_map_ids = false;      // the runtime is the host's root, and the owner is not

  // From the top of the mount, and sorted.
  std::vector<std::string> repositories;     // each .git and each bare repository
  std::vector<std::string> missing_targets;  // named by a repository's metadata, and so far not there to guard
};

// How a mount shows owners: `inside` is the id on disk, and `outside` the id that it is shown as.
struct IdMap {
  std::vector<IdRange> uids, gids;
  bool covers_submounts = true;
  std::string remedy;  // for a file system that takes no map; empty where the mount is of use without one
};

// A host folder or file as the container gets it.
struct Bind {
  size_t mount_index = 0;  // in the Spec, and among the surveyed sources
  std::string source;
  std::string destination;
  bool is_folder = false;
  uint64_t attributes = 0;        // MOUNT_ATTR_ flags for every depth
  std::vector<Guard> guards;      // outermost first, and never a kPin
  std::vector<std::string> pins;  // folders that must keep their place, innermost first
  std::optional<IdMap> id_map;
  bool is_masked = false;  // the null device stands in for the source
};

// Whether the bind takes writes, before the Git clause has its say.
bool is_writable(const spec::Mount& mount, const Verdict& verdict);

// Whether the host policy lets containers reach the socket or FIFO at this resolved path.
bool allows_socket(const policy::HostPolicy& policy, std::string_view path);

// Fails when the source table refuses spec.mounts[index].
Result<> check_source(const spec::Spec& spec, size_t index, const SourceFacts& facts);

// Judges the bind spec.mounts[index]. Not for /dev/shm, which is replaced.
Result<Bind> harden_bind(const spec::Spec& spec, size_t index, const SourceFacts& facts,
                         const policy::HostPolicy& policy, Overrides& overrides);

}  // namespace cordon::harden
