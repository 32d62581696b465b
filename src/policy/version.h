#pragma once

#include "json/reader.h"

namespace cordon::policy {

inline constexpr uint64_t kVersion = 1;

// Reads the two keys with which every policy file may begin.
inline void check_version(json::Value root) {
  const json::Value value = root["version"];
  uint64_t version = kVersion;
  value.read(version, 1);
  if (version > kVersion) {
    value.fail("{} is newer than {}, the version that this Cordon reads; upgrade Cordon", version, kVersion);
  }
  root["$schema"].check<std::string_view>();
}

}  // namespace cordon::policy
