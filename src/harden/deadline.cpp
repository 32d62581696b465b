#include "base/text.h"
#include "harden/environment.h"
#include "harden/rules.h"

namespace cordon::harden {
namespace {

struct Request {
  std::string field;
  std::string_view text;
};

std::vector<Request> find_requests(const spec::Spec& spec) {
  std::vector<Request> requests;
  if (const auto entry = spec.annotations.find("dev.cordon.deadline"); entry != spec.annotations.end()) {
    requests.push_back({"annotations.dev.cordon.deadline", entry->second});
  }
  if (const auto value = find_variable(spec.process.env, "CORDON_DEADLINE")) {
    requests.push_back({"process.env.CORDON_DEADLINE", *value});
  }
  return requests;
}

}  // namespace

Result<Deadline> harden_deadline(const spec::Spec& spec, const policy::HostPolicy& policy, Overrides& overrides) {
  const Duration ceiling = policy.ceilings.deadline.value_or(policy::kBuiltInDeadline);
  Deadline deadline{ceiling, cordon::format("the ceiling; set ceilings.deadline in {}", printable(policy.path))};
  for (const auto& [field, text] : find_requests(spec)) {
    if (trim(text).empty()) continue;
    TRY_ASSIGN(const Duration asked, trim(text) == "-1" ? Duration{} : in_context(field, Duration::parse(text)));
    if (asked == Duration{} || asked > ceiling) {
      overrides.push_back({Clause::kDeadline, field, asked == Duration{} ? "none" : asked.text(), ceiling.text(),
                           "a caller can only shorten the deadline"});
    } else if (asked <= deadline.after_start) {
      deadline = {asked, ""};
    }
  }
  return deadline;
}

}  // namespace cordon::harden
