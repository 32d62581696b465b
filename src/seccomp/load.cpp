#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "seccomp/filter.h"
#include "sys/fd.h"

namespace cordon::seccomp {

Result<> load(std::span<const sock_filter> instructions, unsigned flags) {
  if (instructions.empty()) return {};
  if (instructions.size() > BPF_MAXINSNS) return fail_with(E2BIG, "load a system-call filter");
  const sock_fprog program{static_cast<unsigned short>(instructions.size()),
                           const_cast<sock_filter*>(instructions.data())};
  return sys::check(::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program), "load a system-call filter");
}

Result<> probe_workload_filter() {
  // With no filter both fail with EBADF, so neither can have an effect.
  const auto forbidden = [](long returned) { return returned < 0 && errno == EPERM; };
  if (forbidden(::syscall(SYS_ioctl, -1, TIOCSTI, nullptr)) && forbidden(::syscall(SYS_fchmod, -1, S_ISUID))) return {};
  return fail("verify the system-call filter: a forbidden call got past it");
}

}  // namespace cordon::seccomp
