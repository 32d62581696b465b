#include "sys/places.h"

#include <cstdlib>

#include "base/text.h"
#include "sys/absence.h"
#include "sys/file.h"

namespace cordon::sys {
namespace {

Result<unsigned> read_outer_uid() {
  const unsigned uid = ::geteuid();
  TRY_ASSIGN(const bool is_hosts, is_hosts_user_namespace());
  if (is_hosts) return uid;
  TRY_ASSIGN(const std::string map, if_absent(read_file(kCwd, "/proc/self/uid_map")));
  for (const std::string_view line : split(map, '\n')) {
    const auto fields = split(line, ' ');
    if (fields.size() != 3) continue;
    const auto number = [&](size_t field) { return parse_integer<unsigned>(fields[field]).value_or(0); };
    if (uid >= number(0) && uid - number(0) < number(2)) return number(1) + uid - number(0);
  }
  return uid;
}

const Result<unsigned>& known_outer_uid() {
  static const Result<unsigned> uid = read_outer_uid();
  return uid;
}

}  // namespace

Result<bool> is_hosts_user_namespace() {
  constexpr ino_t kInitialUserNamespace = 0xEFFFFFFD;  // fixed by the kernel
  Status status{};
  if (::stat("/proc/self/ns/user", &status) == 0) return status.st_ino == kInitialUserNamespace;
  if (!leads_nowhere(errno)) return fail_errno("inspect the user namespace");
  return errno == ENOENT ? exists("/proc/self/ns/mnt") : false;  // a kernel may have no user namespaces
}

uint64_t own_pid_namespace() {
  Status status{};
  return ::stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

unsigned outer_uid() { return known_outer_uid() ? *known_outer_uid() : ::geteuid(); }

Result<> expect_outer_uid() {
  return known_outer_uid().map([](unsigned) {});
}

std::string user_runtime_folder() {
  const char* folder = std::getenv("XDG_RUNTIME_DIR");
  return folder != nullptr && *folder == '/' ? folder : cordon::format("/run/user/{}", outer_uid());
}

std::string state_folder() { return is_rootless() ? user_runtime_folder() + "/cordon" : "/run/cordon"; }

std::string cache_folder() { return is_rootless() ? user_runtime_folder() + "/cordon-cache" : "/var/cache/cordon"; }

}  // namespace cordon::sys
