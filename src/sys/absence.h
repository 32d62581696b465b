#pragma once

#include <optional>
#include <string>

#include "sys/file.h"

// A look that fails, as for want of memory, does not show that nothing is there.
namespace cordon::sys {

// Whether an errno says that we can reach nothing by that path.
bool leads_nowhere(int code);

// Puts `instead` in the place of what cannot be reached, and passes any other error on.
template <class T>
Result<T> if_absent(Result<T> found, T instead = {}) {
  return found || !leads_nowhere(found.error().code) ? std::move(found) : std::move(instead);
}

// For an image's files, which may be odd in any way: passes on only the host's own trouble.
bool is_hosts_trouble(int code);

template <class T>
Result<T> if_unusable(Result<T> found, T instead = {}) {
  return found || is_hosts_trouble(found.error().code) ? std::move(found) : std::move(instead);
}

// Neither follows a link at the end of the path.
Result<std::optional<Status>> find_entry(const std::string& path);
Result<bool> exists(const std::string& path);

}  // namespace cordon::sys
