#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harden/host_facts.h"
#include "sys/fd.h"

namespace cordon::survey {

// The very files that were judged, as O_PATH descriptors, so that a later swap of a path changes nothing.
struct Handles {
  sys::Fd root;                  // absent for an empty root
  std::vector<sys::Fd> sources;  // parallel to spec.mounts
};

struct Survey {
  harden::HostFacts facts;
  Handles handles;
};

// Reads what harden needs to know of the host and the image, and changes nothing.
Result<Survey> survey_host(const spec::Spec& spec, const policy::HostPolicy& policy, const harden::OuterLimits& outer,
                           const std::string& state_root);

// The same for an `exec` into the container whose first process has this pid.
Result<harden::ProcessFacts> survey_exec(const spec::Process& process, pid_t workload);

}  // namespace cordon::survey
