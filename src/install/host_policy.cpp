#include "install/host_policy.h"

#include <sys/file.h>

#include <algorithm>
#include <array>

#include "base/path.h"
#include "base/text.h"
#include "install/change.h"
#include "install/json_text.h"
#include "sys/file.h"

namespace cordon::install {
namespace {

// An epoch must never come back, or the contracts of its time would.
Result<uint64_t> next_epoch(const Content& installed, const std::string& path, uint64_t asked) {
  if (!installed) return std::max<uint64_t>(asked, 1);
  const auto current = policy::parse_host_policy(*installed, path);
  if (current) return std::max(asked, current->epoch + 1);
  if (asked != 0) return asked;
  return fail("{}; as its epoch is unknown, set \"epoch\" in the new file above every earlier one",
              current.error().message);
}

// Only the owner can open it, so no other user can hold up a new policy.
Result<sys::Fd> lock_beside(const std::string& path) {
  const std::string name = path::join(path::parent(path), cordon::format(".{}.lock", path::name(path)));
  TRY_ASSIGN(sys::Fd lock, sys::open(name, O_RDWR | O_CREAT | O_NOFOLLOW, 0600));
  TRY(sys::check(sys::retry_interrupted([&] { return ::flock(lock.get(), LOCK_EX); }), "lock the host policy"));
  return lock;
}

}  // namespace

Result<policy::HostPolicy> install_host_policy(const std::string& text, const std::string& source,
                                               const std::string& path) {
  TRY_ASSIGN(const policy::HostPolicy wanted, policy::parse_host_policy(text, source));
  ::umask(022);  // rootless callers read it too
  TRY(sys::make_folders(std::string(path::parent(path)), 0755));
  TRY_ASSIGN(const sys::Fd lock, lock_beside(path));
  TRY_ASSIGN(const Content before, read_settings(path));
  TRY_ASSIGN(const uint64_t epoch, next_epoch(before, path, wanted.epoch));
  const std::string stamped = set_json_literal(text, std::array<std::string_view, 1>{"epoch"}, std::to_string(epoch));
  TRY_ASSIGN(policy::HostPolicy installed, policy::parse_host_policy(stamped, path));
  TRY(in_context("install " + quote(path), apply(Change{path, before, stamped})));
  return installed;
}

}  // namespace cordon::install
