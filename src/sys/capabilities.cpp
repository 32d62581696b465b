#include "sys/capabilities.h"

#include <linux/securebits.h>
#include <sys/capability.h>
#include <sys/prctl.h>

#include <memory>

#include "sys/fd.h"

namespace cordon::sys {
namespace {

using Sets = std::unique_ptr<std::remove_pointer_t<cap_t>, decltype(&cap_free)>;

Sets own(cap_t sets) { return {sets, cap_free}; }

// libcap finds the count by trial as the program starts, and takes any failed call for the end. Its older releases
// also lose errno.
Result<cap_value_t> count_capabilities() {
  const cap_value_t count = cap_max_bits();
  if (::prctl(PR_CAPBSET_READ, count) < 0 && errno == EINVAL) return count;
  return fail("count the kernel's capabilities: it has more than the {} that were found; try again", count);
}

}  // namespace

Result<bool> look_up_capability(int capability) {
  cap_flag_value_t value = CAP_CLEAR;
  const Sets sets = own(cap_get_proc());
  if (!sets) return fail_errno("read capabilities");
  return cap_get_flag(sets.get(), capability, CAP_EFFECTIVE, &value) == 0 && value == CAP_SET;
}

Result<> empty_bounding_set() {
  TRY_ASSIGN(const cap_value_t count, count_capabilities());
  for (cap_value_t capability = 0; capability < count; ++capability) {
    TRY(check(cap_drop_bound(capability), "drop capability {}", capability));
  }
  return {};
}

Result<> lock_secure_bits() {
  constexpr unsigned kBits = SECBIT_NOROOT | SECBIT_NOROOT_LOCKED | SECBIT_NO_SETUID_FIXUP |
                             SECBIT_NO_SETUID_FIXUP_LOCKED | SECBIT_KEEP_CAPS_LOCKED | SECBIT_NO_CAP_AMBIENT_RAISE |
                             SECBIT_NO_CAP_AMBIENT_RAISE_LOCKED;
  return check(cap_set_secbits(kBits), "lock the secure bits");
}

Result<> clear_capabilities(std::optional<int> kept) {
  const Sets sets = own(cap_init());
  if (!sets) return fail_errno("clear capabilities");
  for (const cap_flag_t set : {CAP_PERMITTED, CAP_EFFECTIVE}) {
    if (kept) TRY(check(cap_set_flag(sets.get(), set, 1, &*kept, CAP_SET), "keep capability {}", *kept));
  }
  // The ambient set cannot exceed the inheritable one, so this empties it too.
  return check(cap_set_proc(sets.get()), "clear capabilities");
}

Result<> expect_no_capabilities() {
  const Sets held = own(cap_get_proc());
  const Sets none = own(cap_init());
  if (!held || !none) return fail_errno("read capabilities");
  if (cap_compare(held.get(), none.get()) != 0) return fail("the process still holds capabilities");
  for (cap_value_t capability = 0; capability < cap_max_bits(); ++capability) {
    if (cap_get_bound(capability) != 0 || cap_get_ambient(capability) != 0) {
      return fail("the process could still gain capability {}", capability);
    }
  }
  return {};
}

}  // namespace cordon::sys
