#include "survey/audit.h"

#include <linux/mount.h>

#include <algorithm>
#include <set>

#include "base/path.h"
#include "survey/git_config.h"
#include "survey/walk.h"
#include "sys/file.h"

namespace cordon::survey {
namespace {

using Kind = Novelty::Kind;

bool is_missing(const Result<sys::Fd>& opened) {
  return failed_with(opened, ENOENT) || failed_with(opened, ENOTDIR) || failed_with(opened, ENAMETOOLONG);
}

// A link or a closed folder on the way could lead to it, and so counts.
bool may_exist(sys::BorrowedFd top, std::string_view path) { return !is_missing(sys::open_beneath(top, path)); }

std::vector<std::string> skipped_in(const harden::Bind& bind, const policy::HostPolicy& policy) {
  std::vector<std::string> skipped;
  for (const harden::Guard& guard : bind.guards) {
    if (guard.kind == harden::Guard::Kind::kMask) skipped.push_back(guard.path);
  }
  for (const std::string& folder : policy.git_exempt_folders) {
    const std::string exempt = path::clean(path::join(bind.source, folder));
    if (path::within(bind.source, exempt)) return {""};
    if (path::within(exempt, bind.source)) skipped.emplace_back(path::relative_to(exempt, bind.source));
  }
  std::ranges::sort(skipped);
  return skipped;
}

// Git takes a folder for its own only if HEAD is a link or looks right. One that we cannot read may.
bool has_git_head(sys::BorrowedFd top, const std::string& folder) {
  const auto head = sys::open_beneath(top, path::join(folder, "HEAD"));
  if (!head) return !is_missing(head);
  const auto status = sys::status_of(*head);
  if (status && !S_ISREG(status->st_mode)) return S_ISLNK(status->st_mode);
  const auto file = sys::open(sys::proc_path(*head), O_RDONLY | O_NONBLOCK);
  std::array<char, 256> start{};  // as much as git reads
  const ssize_t size = file ? ::read(file->get(), start.data(), start.size()) : -1;
  return size < 0 || is_git_head({start.data(), static_cast<size_t>(size)});
}

class Auditor {
 public:
  Auditor(const report::Workspace& baseline, sys::BorrowedFd top) : baseline_(baseline), top_(top) {
    settled_.insert(baseline.repositories.begin(), baseline.repositories.end());
    settled_.insert(baseline.skipped.begin(), baseline.skipped.end());
  }

  std::vector<Novelty> run() {
    if (settled_.contains("")) return {};
    for (const std::string& target : baseline_.missing_targets) {
      if (may_exist(top_, target)) add(Kind::kNamedPath, target, "a repository's settings or index name it");
    }
    const auto findings = walk(top_, baseline_.source, baseline_.skipped);
    if (!findings) add(Kind::kUnsearched, "", findings.error().message);
    if (findings) std::ranges::for_each(*findings, [&](const Finding& finding) { judge(finding); });
    return std::move(found_);
  }

 private:
  void judge(const Finding& finding) {
    const auto& [path, kind] = finding;
    if (kind == Finding::Kind::kLinkInGit || kind == Finding::Kind::kSocket || is_settled(path)) return;
    if (kind == Finding::Kind::kDotGit) {
      add(Kind::kRepository, path, "git would run its hooks and obey its config");
      settled_.insert(path);
    } else if (kind == Finding::Kind::kGitFolder) {
      if (has_git_head(top_, path)) add(Kind::kBareRepository, path, "git run inside it would obey its config");
    } else {
      add(Kind::kUnsearched, path,
          kind == Finding::Kind::kUnreadable ? "it cannot be read"
                                             : "it has the name of an engine's or Cordon's state");
    }
  }

  [[nodiscard]] bool is_settled(std::string_view path) const {
    while (!path.empty() && !settled_.contains(path)) path = path::parent(path);
    return !path.empty();
  }

  void add(Kind kind, std::string_view path, std::string reason) {
    found_.push_back({kind, path.empty() ? baseline_.source : path::join(baseline_.source, path), std::move(reason)});
  }

  const report::Workspace& baseline_;
  sys::BorrowedFd top_;
  std::set<std::string, std::less<>> settled_;  // nothing under these needs telling
  std::vector<Novelty> found_;
};

}  // namespace

std::vector<report::Workspace> baseline_of(const harden::Container& container, const Survey& survey,
                                           const policy::HostPolicy& policy) {
  std::vector<report::Workspace> workspaces;
  for (const harden::Mount& mount : container.file_system.mounts) {
    const auto* bind = std::get_if<harden::Bind>(&mount);
    if (bind == nullptr || !bind->is_folder || (bind->attributes & MOUNT_ATTR_RDONLY) != 0) continue;
    const harden::SourceFacts& facts = survey.facts.sources[bind->mount_index];
    workspaces.push_back(
        {bind->source, bind->destination, facts.repositories, facts.missing_targets, skipped_in(*bind, policy)});
    // Some are there but of the wrong type. One that becomes a repository is found as that.
    std::erase_if(workspaces.back().missing_targets, [&](const std::string& target) {
      return may_exist(survey.handles.sources[bind->mount_index], target);
    });
  }
  return workspaces;
}

std::vector<Novelty> audit(const report::Workspace& baseline) {
  const auto top = sys::open("/", O_PATH).and_then([&](const sys::Fd& root) {
    return sys::open_beneath(root, path::relative_to(baseline.source, "/"), O_PATH | O_DIRECTORY);
  });
  if (top) return Auditor(baseline, *top).run();
  if (failed_with(top, ENOENT)) return {};  // such as a volume that went with its container
  return {{Kind::kUnsearched, baseline.source,
           cordon::format("it cannot be opened as a folder, through no link: {}", describe_errno(top.error().code))}};
}

}  // namespace cordon::survey
