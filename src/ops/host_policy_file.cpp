#include "ops/host_policy_file.h"

#include "base/path.h"
#include "base/text.h"
#include "sys/file.h"
#include "sys/places.h"

namespace cordon::ops {
namespace {

constexpr Bytes kLargestPolicy = mebibytes(1);
constexpr int kMostLinks = 40;

// In a rootless engine's user namespace root has no uid, and its files show this one.
bool is_unmapped(uid_t owner) {
  if (sys::is_hosts_user_namespace().value_or(true)) return false;
  const std::string overflow = sys::read_file(sys::kCwd, "/proc/sys/kernel/overflowuid").value_or("65534");
  return parse_integer<uid_t>(trim(overflow)) == owner;
}

// Follows a path name by name. As each step is safe from other users, so is the file where it ends.
class TrustedWalk {
 public:
  Result<> follow(std::string_view path) {
    if (path.starts_with('/')) TRY(enter("/"));
    for (const std::string_view name : split(path, '/')) TRY(enter(path::clean(path::join(reached_, name))));
    return {};
  }

 private:
  Result<> enter(const std::string& path) {
    sys::Status status{};
    if (::lstat(path.c_str(), &status) < 0) {
      const int code = errno;
      return fail_with(code, "inspect {}", quote(path));
    }
    TRY(check_owner(path, status.st_uid));
    if (S_ISLNK(status.st_mode)) {
      if (++links_ > kMostLinks) return fail_with(ELOOP, "follow {}", quote(path));
      TRY_ASSIGN(const std::string target, sys::read_link(sys::kCwd, path));
      return follow(target);
    }
    is_shared_ = (status.st_mode & (S_IWGRP | S_IWOTH)) != 0;
    // In a sticky folder, others cannot replace an entry of ours.
    const bool is_sticky = S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX) != 0;
    if (is_shared_ && !is_sticky) {
      return fail("others can write to {0}; run chmod go-w {0}", quote(path));
    }
    reached_ = path;
    return {};
  }

  [[nodiscard]] Result<> check_owner(const std::string& path, uid_t owner) const {
    // Every other user is unmapped too, so that proves nothing in a folder where they can make entries.
    if (owner == 0 || owner == ::geteuid() || (!is_shared_ && is_unmapped(owner))) return {};
    return fail("{0} belongs to uid {1}, who is neither root nor the caller; run chown root {0}", quote(path), owner);
  }

  std::string reached_;
  bool is_shared_ = false;
  int links_ = 0;
};

Result<std::string> read_trusted(const std::string& path) {
  TRY(TrustedWalk().follow(path));
  TRY_ASSIGN(const sys::Fd file, sys::open(path, O_PATH));
  return sys::read_regular_file(file, kLargestPolicy);
}

}  // namespace

Result<policy::HostPolicy> load_host_policy(const std::string& named) {
  const std::string path = named.empty() ? std::string(policy::kHostPolicyPath) : named;
  auto text = read_trusted(path);
  if (text) return policy::parse_host_policy(*text, path);
  // A link that leads nowhere is a policy that has gone missing, not one that was never written.
  if (named.empty() && failed_with(text, ENOENT) && !sys::read_link(sys::kCwd, path)) return policy::HostPolicy{};
  return prefixed("read the host policy " + quote(path), std::move(text.error()));
}

}  // namespace cordon::ops
