#include "ops/caller.h"

#include "sys/file.h"
#include "sys/places.h"

namespace cordon::ops {
namespace {

Result<uid_t> owner_of(const std::string& folder) {
  TRY_ASSIGN(const sys::Status status, sys::open(folder, O_PATH | O_DIRECTORY).and_then(sys::status_of));
  return status.st_uid;
}

Result<uint32_t> identify_caller() {
  TRY_ASSIGN(const bool is_hosts, sys::is_hosts_user_namespace());
  if (is_hosts) return ::getuid();
  // uid_map names only the parent namespace, which a user may have made too. Root made /run/user/UID for that user
  // alone, so owning it is proof, unless we have taken the uid that every unmapped owner shows.
  const unsigned claimed = sys::outer_uid();
  const std::string folder = cordon::format("/run/user/{}", claimed);
  const auto above = owner_of("/run/user");
  if (above && *above != ::geteuid() && owner_of(folder) == ::geteuid()) return claimed;
  return fail(
      "identify the caller: in this user namespace it claims uid {}, but does not own {}; run from the host or from a "
      "login session",
      claimed, folder);
}

}  // namespace

const Result<uint32_t>& caller_uid() {
  static const Result<uint32_t> uid = identify_caller();
  return uid;
}

}  // namespace cordon::ops
