#pragma once

#include <string>

#include "seccomp/filter.h"

// Compiled profiles, kept by content in a folder that only our user can write.
namespace cordon::seccomp {

inline constexpr size_t kMostCacheEntries = 64;

// A digest of all that the compiled filter depends on.
std::string cache_key(const spec::SeccompProfile& profile);

Result<Filter> read_cached(const std::string& folder, const std::string& key);

// Makes the folder, and removes the oldest entries to make room.
Result<> write_cached(const std::string& folder, const std::string& key, const Filter& filter);

}  // namespace cordon::seccomp
