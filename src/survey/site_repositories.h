#pragma once

#include <span>

#include "survey/site.h"

namespace cordon::survey {

// Adds to each walked site's facts the guards for the repositories that any site holds or lies in.
Result<> guard_repositories(std::span<const Site> sites, const Exemptions& exempt, std::string_view policy_path);

}  // namespace cordon::survey
