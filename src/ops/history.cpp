#include "ops/history.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/path.h"
#include "base/text.h"
#include "ops/reporting.h"
#include "store/history.h"
#include "sys/places.h"

namespace cordon::ops {
namespace {

using report::CleanUp;
using report::Report;

// Nothing when it is gone, is another pid namespace's, or has no state yet.
std::optional<Report> live_report(Context context, const std::string& root, const ContainerId& id) {
  context.root = root;
  const auto found = look_up(context, id);
  if (!found) context.on_warning(cordon::format("read container {}: {}", id.text(), found.error().message));
  if (!found || !*found || (*found)->state.created.empty() || !is_in_sight(**found)) return std::nullopt;
  Report report = report_of(**found, usage_of(**found));
  report.running |= (*found)->status == Status::kCreating;
  return report;
}

Result<std::vector<Report>> live_reports(const Context& context, std::string_view id_prefix) {
  std::vector<Report> reports;
  TRY_ASSIGN(const auto roots, known_roots(context));
  for (const std::string& root : roots) {
    const auto ids = store::list_ids(root);
    if (!ids) context.on_warning(ids.error().message);
    for (const ContainerId& id : ids.value_or(std::vector<ContainerId>{})) {
      if (!id.text().starts_with(id_prefix)) continue;
      if (auto report = live_report(context, root, id)) reports.push_back(std::move(*report));
    }
  }
  return reports;
}

Failure ambiguous(std::string_view name, const std::set<std::string>& ids) {
  return fail("{} is the start of {} ids, such as {} and {}; give more of it", quote(name), ids.size(),
              quote(*ids.begin()), quote(*ids.rbegin()));
}

// What was there at the start of both runs, and what either named.
void narrow(report::Workspace& baseline, const report::Workspace& other) {
  const auto keep_common = [](std::vector<std::string>& kept, const std::vector<std::string>& sorted) {
    std::erase_if(kept, [&](const std::string& path) { return !std::ranges::binary_search(sorted, path); });
  };
  keep_common(baseline.repositories, other.repositories);
  keep_common(baseline.skipped, other.skipped);
  std::set<std::string> targets(baseline.missing_targets.begin(), baseline.missing_targets.end());
  targets.insert(other.missing_targets.begin(), other.missing_targets.end());
  baseline.missing_targets.assign(targets.begin(), targets.end());
}

}  // namespace

Result<std::vector<std::string>> known_roots(const Context& context) {
  TRY_ASSIGN(const auto noted, store::History(store::History::own_folder()).roots());
  std::set<std::string> roots{path::clean(sys::state_folder()), path::clean(context.root)};
  for (const std::string& root : noted) roots.insert(path::clean(root));
  return std::vector(roots.begin(), roots.end());
}

// The containers come first: one that is deleted meanwhile has its report stored by the time that we read.
Result<std::vector<Report>> list_reports(const Context& context, std::string_view id_prefix) {
  TRY_ASSIGN(const std::vector<Report> live, live_reports(context, id_prefix));
  TRY_ASSIGN(std::vector<Report> reports, store::History(store::History::own_folder()).read(id_prefix));
  reports.insert(reports.end(), live.begin(), live.end());
  store::merge_runs(reports);
  std::set<std::pair<std::string, std::string>> present;
  for (const Report& report : live) present.emplace(report.id, report.overall.created);
  for (Report& report : reports) {
    const auto id = ContainerId::parse(report.id);
    if (present.contains({report.id, report.overall.created})) {
      if (report.clean_up == CleanUp::kComplete) report.clean_up = CleanUp::kPending;  // its state is still there
    } else if (report.clean_up == CleanUp::kPending && id) {
      auto now = live_report(context, report.root, *id);  // it may have been created meanwhile
      if (now && now->overall.created == report.overall.created) report = std::move(*now);
    }
  }
  std::ranges::sort(
      reports, std::greater{}, [](const Report& report) -> auto& { return report.overall.created; });
  return reports;
}

Result<std::vector<Report>> find_runs(const Context& context, std::string_view name) {
  TRY_ASSIGN(std::vector<Report> runs, list_reports(context, name));
  if (runs.empty() && name.empty()) return fail("no run has left a report for this user");
  if (runs.empty()) {
    return fail("no run of this user has the id {}; `cordon report` lists them, and a root engine's need root",
                quote(name));
  }
  std::set<std::string> ids;
  for (const Report& run : runs) ids.insert(run.id);
  const bool is_exact = ids.contains(std::string(name));
  if (!name.empty() && !is_exact && ids.size() > 1) return ambiguous(name, ids);
  const std::string id = is_exact ? std::string(name) : runs.front().id;
  std::erase_if(runs, [&](const Report& run) { return run.id != id; });
  return runs;
}

Audit audit(const std::vector<Report>& runs) {
  Audit result{.id = runs.front().id};
  std::map<std::string, report::Workspace> baselines;
  for (const Report& run : runs) {
    if (run.root != runs.front().root) continue;
    result.running |= run.running;
    result.abridged |= run.abridged;
    for (const report::Workspace& workspace : run.workspaces) {
      const auto [known, is_new] = baselines.try_emplace(workspace.source, workspace);
      if (!is_new) narrow(known->second, workspace);
    }
  }
  std::set<survey::Novelty> findings;
  for (const auto& [source, baseline] : baselines) {
    result.searched.push_back(source);
    for (survey::Novelty& novelty : survey::audit(baseline)) findings.insert(std::move(novelty));
  }
  result.findings.assign(findings.begin(), findings.end());
  return result;
}

}  // namespace cordon::ops
