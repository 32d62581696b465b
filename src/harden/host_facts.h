#pragma once

#include <sys/resource.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "harden/bind.h"
#include "harden/limits.h"
#include "spec/process.h"

namespace cordon::harden {

struct ProcessFacts {
  std::array<uint64_t, RLIM_NLIMITS> hard_rlimits{};  // the runtime's own
  bool may_raise_rlimits = false;
  int nice = 0;
  int oom_score_adjustment = 0;
  std::optional<std::string> passwd_home;  // of the process's uid, in the container's /etc/passwd
  uint32_t scheduling_policy = 0;          // a SCHED_ number
  std::optional<spec::IoPriority> io_priority;
};

struct HostFacts {
  OuterLimits outer_limits;
  ProcessFacts process;
  std::vector<SourceFacts> sources;          // parallel to spec.mounts
  std::optional<std::string> resolved_home;  // HOME with the image's links followed, when it is a folder there
  std::string resolved_root;
};

}  // namespace cordon::harden
