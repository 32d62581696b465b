#include "survey/sources.h"

#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/vfs.h>

#include <algorithm>
#include <map>

#include "base/path.h"
#include "base/text.h"
#include "harden/mount_count.h"
#include "harden/source_id_map.h"
#include "survey/host_view.h"
#include "survey/site.h"
#include "survey/site_repositories.h"
#include "sys/absence.h"
#include "sys/places.h"

namespace cordon::survey {
namespace {

using harden::Clause;
using harden::Guard;
using harden::SourceClass;

bool is_within_any(std::string_view path, const std::vector<std::string>& folders) {
  return std::ranges::any_of(folders, [&](const std::string& folder) { return path::within(path, folder); });
}

// What is mounted there may yet be dropped, so a refusal can wait.
bool is_cordons_own(std::string_view destination) {
  return path::within(destination, "/proc") || path::within(destination, "/sys") || path::within(destination, "/dev");
}

std::optional<Bytes> tmpfs_size_of(const std::string& path) {
  struct statfs file_system {};
  if (::statfs(path.c_str(), &file_system) < 0 || file_system.f_type != TMPFS_MAGIC || file_system.f_blocks == 0) {
    return std::nullopt;
  }
  return Bytes{file_system.f_blocks * file_system.f_bsize};
}

void sort_unique(std::vector<std::string>& paths) {
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
}

void tidy(harden::SourceFacts& facts) {
  sort_unique(facts.repositories);
  sort_unique(facts.missing_targets);
  // Nothing can be made inside a guarded repository.
  std::erase_if(facts.missing_targets, [&](std::string_view path) {
    while (!path.empty() && !std::ranges::binary_search(facts.repositories, path)) path = path::parent(path);
    return !path.empty();
  });
}

class Surveyor {
 public:
  Surveyor(const spec::Spec& spec, const policy::HostPolicy& policy, const std::string& state_root)
      : spec_(spec), policy_(policy), exempt_(policy), host_(spec, state_root) {}

  Result<> survey(Sources& sources) {
    for (size_t index = 0; index < spec_.mounts.size(); ++index) {
      const spec::Mount& mount = spec_.mounts[index];
      if (!mount.options.bind) continue;
      harden::SourceFacts& facts = sources.facts[index];
      if (mount.destination == "/dev/shm") {
        facts.tmpfs_size = tmpfs_size_of(mount.source);
        continue;
      }
      Site site{.index = index, .facts = &facts};
      TRY(naming(site, judge(site)));
      if (!is_cordons_own(mount.destination)) TRY(harden::check_source(spec_, index, facts));
      if (facts.verdict.kind != SourceClass::kRefused) sites_.push_back(std::move(site));
    }
    for (Site& site : sites_) TRY(naming(site, search(site)));
    if (std::ranges::any_of(sites_, &Site::is_writable)) TRY(guard_repositories(sites_, exempt_, policy_.path));
    for (Site& site : sites_) {
      tidy(*site.facts);
      sources.handles[site.index] = std::move(site.file.fd);
    }
    return {};
  }

 private:
  static Result<> naming(const Site& site, Result<> result) {
    if (result) return result;
    return prefixed(cordon::format("mounts[{}].source", site.index), std::move(result.error()));
  }

  Result<> judge(Site& site) {
    const spec::Mount& mount = spec_.mounts[site.index];
    HostFile& file = site.file;
    // A magic link leads into another process's view, where a path says nothing about what it names.
    // The command's grants are resolved already, so any link on the way is one that an earlier attempt made.
    auto opened = sys::open_resolved(sys::kCwd, mount.source, O_PATH,
                                     spec_.invocation ? RESOLVE_NO_SYMLINKS : RESOLVE_NO_MAGICLINKS);
    if (failed_with(opened, ELOOP) && spec_.invocation) {
      return fail("open {}: a link has taken the place of part of it; check what made that", quote(mount.source));
    }
    if (failed_with(opened, ELOOP)) {
      return fail("open {}: its links loop, or lead through a process in /proc; name the file itself",
                  quote(mount.source));
    }
    TRY_ASSIGN(file.fd, std::move(opened));
    TRY_ASSIGN(file.path, sys::path_of(file.fd));
    TRY_ASSIGN(file.status, sys::status_of(file.fd));
    harden::SourceFacts& facts = *site.facts;
    facts = {file.path, file.status.st_mode, file.status.st_uid, file.status.st_gid};
    if (facts.owner != 0 && ::geteuid() == 0) {
      TRY_ASSIGN(facts.may_map_ids, sys::is_hosts_user_namespace());
    }
    TRY_ASSIGN(facts.verdict, host_.judge_quickly(file));
    if (facts.verdict.kind == SourceClass::kRefused) return {};
    if (!S_ISDIR(facts.mode) && !harden::is_writable(mount, facts.verdict)) return {};

    TRY(host_.look_closely());
    TRY_ASSIGN(facts.verdict, host_.judge(file));
    if (facts.verdict.kind == SourceClass::kRefused) return {};
    site.is_writable = harden::is_writable(mount, facts.verdict);
    TRY(add_windows(site, file, ""));
    site.skipped = host_.user_state_in(file.path);
    for (const std::string& state : site.skipped) {
      TRY_ASSIGN(const sys::Fd present, sys::if_absent(sys::open_beneath(file.fd, state)));
      if (present) site.mask_in_place(state);
    }
    for (const std::string& point : host_.mount_points_in(file.path)) {
      if (facts.verdict.kind != SourceClass::kRefused) TRY(judge_submount(site, point));
    }
    return {};
  }

  Result<> judge_submount(Site& site, const std::string& point) {
    if (is_within_any(point, site.skipped)) return {};
    HostFile file{.path = site.host_path(point)};
    for (std::string_view folder = file.path; folder.size() > 1; folder = path::parent(folder)) {
      if (harden::is_user_state(folder) && folder.size() > site.file.path.size()) return {};  // the walk masks it
    }
    auto opened = sys::open_beneath(site.file.fd, point);
    // Hidden by another mount, or in a folder that the walk finds unreadable.
    if (failed_with(opened, ENOENT) || failed_with(opened, EACCES)) return {};
    TRY_ASSIGN(file.fd, std::move(opened));
    const auto status = sys::status_of(file.fd);
    if (!spec_.mounts[site.index].options.recursive) {
      site.mask(site.skipped.emplace_back(point));
      return {};
    }
    if (failed_with(status, EACCES)) return {};  // another user's FUSE mount, which the walk finds unreadable too
    TRY_ASSIGN(file.status, in_context(quote(file.path), status));
    TRY_ASSIGN(const harden::Verdict verdict, host_.judge(file));
    if (verdict.kind == SourceClass::kRefused) {
      site.facts->verdict = {verdict.kind, cordon::format("has a mount at {} that {}", quote(point), verdict.reason)};
    } else if (verdict.kind == SourceClass::kSocket) {
      if (!harden::allows_socket(policy_, file.path)) site.mask(point);
    } else if (verdict.kind > SourceClass::kOrdinary) {
      site.facts->guards.push_back({Guard::Kind::kReadOnly, point, sys::inode_of(file.status), Clause::kHost});
    }
    return add_windows(site, file, point);
  }

  Result<> add_windows(Site& site, const HostFile& file, const std::string& prefix) {
    TRY_ASSIGN(std::vector<std::string> paths, host_.paths_of(file));
    const bool is_guarded = site.is_writable && !exempt_.covers(site, prefix);
    for (std::string& path : paths)
      site.windows.push_back({std::move(path), prefix, site.file.fd, site.facts, is_guarded});
    return {};
  }

  Result<> search(Site& site) {
    if (!S_ISDIR(site.facts->mode)) return {};
    if (!site.is_writable) {
      if (is_within_any(site.file.path, policy_.unwalked_read_only_trees)) return {};
      for (const std::string& tree : policy_.unwalked_read_only_trees) {
        if (path::within(tree, site.file.path)) site.skipped.emplace_back(path::relative_to(tree, site.file.path));
      }
    }
    TRY(walk_once(site));
    for (const auto& [path, kind] : *site.findings) {
      if (kind == Finding::Kind::kSocket && !harden::allows_socket(policy_, site.host_path(path))) site.mask(path);
      if (kind == Finding::Kind::kUserState) site.mask_in_place(path);
      if (kind == Finding::Kind::kUnreadable) TRY(judge_unreadable(site, path));
    }
    return {};
  }

  Result<> walk_once(Site& site) {
    const auto [known, is_new] = walks_.try_emplace({site.file.path, sys::inode_of(site.file.status), site.skipped});
    site.findings = &known->second;
    if (!is_new) return {};
    auto findings = walk(site.file.fd, site.file.path, site.skipped);
    if (!findings) {
      const std::string remedy = cordon::format(
          "; mount a smaller folder, or mount it read-only and list it in {} as a tree that is not walked",
          policy_.path);
      return fail("search {} for repositories and sockets: {}{}", quote(site.file.path), findings.error().message,
                  failed_with(findings, E2BIG) ? remedy : "");
    }
    known->second = std::move(*findings);
    return {};
  }

  Result<> judge_unreadable(const Site& site, const std::string& folder) const {
    if (folder.empty() || (site.is_writable && !exempt_.covers(site, folder) && workload_may_enter(site, folder))) {
      return fail(
          "search {} for repositories and sockets: {} cannot be read, and could hide one; make it readable, or mount a "
          "folder that does not hold it",
          quote(site.file.path), quote(site.host_path(folder)));
    }
    site.mask(folder);
    return {};
  }

  // An owner can change the mode, and the process stands in for the owner of the source.
  [[nodiscard]] bool workload_may_enter(const Site& site, const std::string& folder) const {
    const auto status =
        sys::open_beneath(site.file.fd, folder).and_then([](const sys::Fd& fd) { return sys::status_of(fd); });
    if (!status) return false;
    const auto user = harden::user_on_host(spec_);
    return !user || (status->st_mode & (S_IXGRP | S_IXOTH)) != 0 || status->st_uid == user->uid ||
           status->st_uid == site.facts->owner || status->st_uid == ::geteuid();
  }

  const spec::Spec& spec_;
  const policy::HostPolicy& policy_;
  Exemptions exempt_;
  HostView host_;
  std::vector<Site> sites_;
  std::map<std::tuple<std::string, InodeId, std::vector<std::string>>, std::vector<Finding>> walks_;
};

}  // namespace

Result<Sources> survey_sources(const spec::Spec& spec, const policy::HostPolicy& policy,
                               const std::string& state_root) {
  TRY(harden::check_mount_count(spec));
  Sources sources;
  sources.facts.resize(spec.mounts.size());
  sources.handles.resize(spec.mounts.size());
  if (std::ranges::any_of(spec.mounts, [](const spec::Mount& mount) { return mount.options.bind; })) {
    TRY(Surveyor(spec, policy, state_root).survey(sources));
  }
  return sources;
}

}  // namespace cordon::survey
