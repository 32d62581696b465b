#pragma once

#include <string>
#include <vector>

#include "harden/bind.h"
#include "sys/fd.h"

namespace cordon::survey {

// Both run parallel to spec.mounts, with an empty entry for each mount that is not a bind.
struct Sources {
  std::vector<harden::SourceFacts> facts;
  std::vector<sys::Fd> handles;  // O_PATH, of exactly what was judged
};

// Resolves every bind's source and walks each distinct one once. It changes nothing and needs no privilege.
// `state_root` is this call's --root, which no mount may expose.
Result<Sources> survey_sources(const spec::Spec& spec, const policy::HostPolicy& policy, const std::string& state_root);

}  // namespace cordon::survey
