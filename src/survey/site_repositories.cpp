#include "survey/site_repositories.h"

#include <map>

#include "base/text.h"
#include "survey/repositories.h"

namespace cordon::survey {
namespace {

// Those in a read-only mount count too, as what they name may lie in a writable one.
Result<> add_repositories(const Site& site, const Exemptions& exempt, Repositories& repositories) {
  for (const Window& window : site.windows) {
    if (window.is_guarded) TRY(repositories.add_ancestors(window));
  }
  if (site.findings == nullptr) return {};
  std::map<std::string_view, std::string> owners;  // of each git directory that is in no other
  const auto owner_of = [&](std::string_view path) -> const std::string* {
    for (;; path = path::parent(path)) {
      if (const auto found = owners.find(path); found != owners.end()) return &found->second;
      if (path.empty()) return nullptr;
    }
  };
  for (const auto& [path, kind] : *site.findings) {
    if (kind > Finding::Kind::kLinkInGit || exempt.covers(site, path)) continue;
    const std::string host_path = site.host_path(path);
    const std::string* owner = owner_of(path);
    bool is_repository = kind == Finding::Kind::kDotGit;
    if (is_repository) TRY(repositories.add_dot_git(host_path));
    if (kind == Finding::Kind::kLinkInGit && owner != nullptr) TRY(repositories.add_link(host_path, *owner));
    if (kind == Finding::Kind::kGitFolder) {
      TRY_ASSIGN(is_repository, repositories.add_git_folder(host_path));
    }
    if (!is_repository || owner != nullptr) continue;
    owners[path] = kind == Finding::Kind::kDotGit ? path::parent(host_path) : host_path;
    site.facts->repositories.push_back(path);
  }
  return {};
}

}  // namespace

Result<> guard_repositories(std::span<const Site> sites, const Exemptions& exempt, std::string_view policy_path) {
  Windows windows;
  for (const Site& site : sites) {
    for (const Window& window : site.windows) windows.add(window);
  }
  TRY_ASSIGN(Tracer tracer, Tracer::make());
  Repositories repositories(windows, std::move(tracer));
  for (const Site& site : sites) {
    auto added = add_repositories(site, exempt, repositories).and_then([&] { return windows.expect_within_limit(); });
    if (added) continue;
    return fail(
        "mounts[{}].source: guard the repositories of {}: {}; mend or remove that repository, or exempt it in {}",
        site.index, quote(site.file.path), added.error().message, policy_path);
  }
  return {};
}

}  // namespace cordon::survey
