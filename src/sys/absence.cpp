#include "sys/absence.h"

#include "base/text.h"

namespace cordon::sys {

bool leads_nowhere(int code) {
  return code == ENOENT || code == ENOTDIR || code == ENAMETOOLONG || code == ELOOP || code == EACCES;
}

bool is_hosts_trouble(int code) {
  return code == ENOMEM || code == EMFILE || code == ENFILE || code == EIO || code == ESTALE || code == ENOTCONN;
}

Result<std::optional<Status>> find_entry(const std::string& path) {
  Status status{};
  if (::lstat(path.c_str(), &status) == 0) return status;
  const int code = errno;
  if (leads_nowhere(code)) return std::nullopt;
  return fail_with(code, "inspect {}", quote(path));
}

Result<bool> exists(const std::string& path) {
  return find_entry(path).map([](const std::optional<Status>& entry) { return entry.has_value(); });
}

}  // namespace cordon::sys
