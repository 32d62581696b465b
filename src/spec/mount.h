#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/identity.h"

namespace cordon::spec {

// A mount's options, sorted by meaning. Of two that contradict each other, the later has won, except that
// only a recursive option undoes a recursive restriction: "rro" then "rw" stays read-only.
struct MountOptions {
  bool bind = false;       // type "bind", or the option bind or rbind
  bool recursive = false;  // rbind
  // MOUNT_ATTR_ flags, from an option or its recursive twin (ro or rro): RDONLY, NOSUID, NODEV, NOEXEC, NOSYMFOLLOW,
  // NODIRATIME, and NOATIME or STRICTATIME.
  uint64_t attributes = 0;
  std::vector<std::string> loosening;  // of suid, dev, shared, slave and their recursive twins, those asked for
  bool copy_up = false;                // tmpcopyup
  enum class IdMap { kNone, kTop, kAll } id_map = IdMap::kNone;  // idmap or ridmap; kTop when only mappings are given
  struct Setting {
    std::string key;
    std::string value;
  };
  std::vector<Setting> settings;  // the rest, which belong to the file system: size=64m
};

struct Mount {
  std::string destination;  // clean and absolute
  std::string type;
  std::string source;  // for a bind, absolute
  MountOptions options;
  std::vector<IdRange> uid_mappings, gid_mappings;
};

}  // namespace cordon::spec
