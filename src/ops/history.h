#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ops/context.h"
#include "survey/audit.h"

// Looking back at runs, under every --root that this user has used. `context.root` is searched as well.
namespace cordon::ops {

Result<std::vector<std::string>> known_roots(const Context& context);

// Stored or still there, newest first.
Result<std::vector<report::Report>> list_reports(const Context& context, std::string_view id_prefix = "");

// The runs that have exactly this id, or else those of the one id that starts so. Newest first, and never none.
// An empty `name` means the id of the newest run.
Result<std::vector<report::Report>> find_runs(const Context& context, std::string_view name);

struct Audit {
  std::string id;
  std::vector<std::string> searched;
  std::vector<survey::Novelty> findings;
  bool running = false;
  bool abridged = false;
};

// Covers all of `runs` under the newest one's root, as a restart would otherwise vouch for what the run before left.
Audit audit(const std::vector<report::Report>& runs);

}  // namespace cordon::ops
