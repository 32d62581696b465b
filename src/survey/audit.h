#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "harden/container.h"
#include "policy/host_policy.h"
#include "report/report.h"
#include "survey/survey.h"

// What a run left in a writable folder that the host's git would trust.
namespace cordon::survey {

// Each writable folder of `container`, as the survey found it.
std::vector<report::Workspace> baseline_of(const harden::Container& container, const Survey& survey,
                                           const policy::HostPolicy& policy);

struct Novelty {
  enum class Kind { kRepository, kBareRepository, kNamedPath, kUnsearched };
  static constexpr std::array<std::string_view, 4> kKindNames{"repository", "bare-repository", "named-path",
                                                              "unsearched"};
  Kind kind = Kind::kRepository;
  std::string path;  // the host's
  std::string reason;

  auto operator<=>(const Novelty&) const = default;
};

// It follows no link and reads nothing but the start of each HEAD. What it cannot search is a finding, not an error.
std::vector<Novelty> audit(const report::Workspace& baseline);

}  // namespace cordon::survey
