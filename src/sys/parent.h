#pragma once

#include <sys/prctl.h>

#include <csignal>

#include "sys/fd.h"

namespace cordon::sys {

// For a child that must not work on once nobody waits for it. It holds across an exec.
inline Result<> end_with_parent(pid_t parent) {
  TRY(check(::prctl(PR_SET_PDEATHSIG, SIGKILL), "follow the runtime"));
  if (::getppid() != parent) return fail("the runtime has ended");
  return {};
}

}  // namespace cordon::sys
