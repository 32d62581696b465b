#pragma once

#include <string>

#include "base/page.h"
#include "plan/plan.h"
#include "report/report.h"

// A plan beside the request that it came from. Of the environment, only the names are shown.
namespace cordon::plan {

inline constexpr int kSchemaVersion = 1;

report::Limits limits_of(const harden::Limits& limits, std::optional<Duration> deadline);
std::optional<Duration> deadline_of(const Plan& plan);

// As in config/plan.schema.json.
std::string encode(const Plan& plan, const spec::Spec& requested);
void show(Page& page, const Plan& plan, const spec::Spec& requested);

}  // namespace cordon::plan
