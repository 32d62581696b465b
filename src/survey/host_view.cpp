#include "survey/host_view.h"

#include <linux/openat2.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cstdlib>

#include "base/path.h"
#include "base/text.h"
#include "survey/report_folder.h"
#include "sys/absence.h"
#include "sys/mount.h"
#include "sys/places.h"

namespace cordon::survey {
namespace {

using harden::Place;
using harden::SourceClass;
using harden::Verdict;

Verdict kernel_view() { return {SourceClass::kRefused, "is on a file system that is a view of the host's kernel"}; }

// Nothing when no link is on the way. The end of the path need not exist.
Result<std::optional<std::string>> follow_links(const std::string& path) {
  const open_how how{.flags = O_PATH | O_CLOEXEC, .mode = 0, .resolve = RESOLVE_NO_SYMLINKS};
  const sys::Fd plain(static_cast<int>(::syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how)));
  const int code = plain ? 0 : errno;
  if (sys::is_hosts_trouble(code)) return fail_with(code, "open {}", quote(path));
  if (code != ELOOP) return std::nullopt;
  for (std::string_view head = path; head.size() > 1; head = path::parent(head)) {
    TRY_ASSIGN(const std::string resolved,
               sys::if_unusable(sys::open(std::string(head), O_PATH).and_then(sys::path_of)));
    if (!resolved.empty()) return path::join(resolved, path::relative_to(path, head));
  }
  return std::nullopt;
}

std::string absolute(const std::string& path) {
  if (path.starts_with('/')) return path::clean(path);
  return path::clean(path::join(sys::read_link(sys::kCwd, "/proc/self/cwd").value_or("/"), path));
}

}  // namespace

HostView::HostView(const spec::Spec& spec, const std::string& state_root) : places_(harden::default_places()) {
  const bool per_user = sys::is_rootless();
  const auto add = [&](Place::Kind kind, const std::string& path) {
    places_.push_back({kind, absolute(path), per_user});
  };
  for (const std::string& root : harden::engine_roots_of(spec)) add(Place::Kind::kEngine, root);
  if (!state_root.empty()) add(Place::Kind::kCordon, state_root);
  if (!per_user) return;
  add(Place::Kind::kCordon, sys::state_folder());
  add(Place::Kind::kCordon, sys::cache_folder());
  for (const char* name : {"/containers", "/libpod"}) add(Place::Kind::kEngine, sys::user_runtime_folder() + name);
  if (const std::string reports = report_folder(); !reports.empty()) add(Place::Kind::kCordon, reports);
}

Result<Verdict> HostView::judge_quickly(const HostFile& file) const {
  Verdict verdict = harden::judge_source(file.path, file.status.st_mode, file.status.st_rdev, places_);
  if (verdict.kind >= SourceClass::kSocket) return verdict;
  struct statfs file_system {};
  TRY(sys::check(::fstatfs(file.fd.get(), &file_system), "identify its file system"));
  if (harden::is_kernel_file_system(static_cast<uint64_t>(file_system.f_type))) return kernel_view();
  return verdict;
}

Result<> HostView::look_closely() {
  if (!mounts_.empty()) return {};
  TRY_ASSIGN(table_text_, sys::read_file(sys::kCwd, "/proc/self/mountinfo", mebibytes(256)));
  TRY_ASSIGN(const auto entries, sys::parse_mount_table(table_text_));
  for (const sys::MountEntry& entry : entries)
    mounts_.push_back({entry, sys::unescape_mount_path(entry.escaped_point)});
  for (size_t i = 0, count = places_.size(); i < count; ++i) {
    TRY_ASSIGN(const auto path, follow_links(places_[i].path));
    if (path) places_.push_back({places_[i].kind, *path, places_[i].per_user});
  }
  return {};
}

// Null in a chroot, whose table leaves out the mount that holds the root.
Result<const HostView::Mount*> HostView::mount_of(const HostFile& file) const {
  TRY_ASSIGN(const uint64_t id, sys::mount_id_of(file.fd));
  const auto found = std::ranges::find(mounts_, id, [](const Mount& mount) { return mount.entry.id; });
  return found != mounts_.end() && path::within(file.path, found->point) ? &*found : nullptr;
}

Result<std::vector<HostView::Alias>> HostView::aliases_of(const HostFile& file, const Mount* own) const {
  std::vector<Alias> aliases;
  if (own == nullptr) return aliases;
  const std::string on_disk =
      path::join(sys::unescape_mount_path(own->entry.escaped_root), path::relative_to(file.path, own->point));
  for (const Mount& other : mounts_) {
    if (&other == own || other.entry.device != own->entry.device) continue;
    const std::string root = sys::unescape_mount_path(other.entry.escaped_root);
    if (path::within(on_disk, root)) {
      std::string alias = path::join(other.point, path::relative_to(on_disk, root));
      TRY_ASSIGN(const auto status, sys::find_entry(alias));
      const bool is_in_sight = status && sys::inode_of(*status) == sys::inode_of(file.status);
      if (is_in_sight && alias != file.path) aliases.push_back({std::move(alias), &other, true});
    } else if (path::within(root, on_disk)) {
      aliases.push_back({other.point, &other, false});
    }
  }
  return aliases;
}

Result<Verdict> HostView::judge(const HostFile& file) const {
  TRY_ASSIGN(Verdict verdict, judge_quickly(file));
  if (verdict.kind == SourceClass::kDevice || verdict.kind >= SourceClass::kSocket) return verdict;
  TRY_ASSIGN(const Mount* own, mount_of(file));
  if (own != nullptr && harden::is_kernel_file_system(own->entry.type)) return kernel_view();
  TRY_ASSIGN(const auto aliases, aliases_of(file, own));
  for (const Alias& alias : aliases) {
    // That an engine has also bound a workspace somewhere in its state does not make the workspace its state.
    if (!harden::carries_a_place(alias.through->point, places_)) continue;
    Verdict other = harden::judge_source(alias.path, file.status.st_mode, 0, places_);
    if (other.kind > std::max(verdict.kind, SourceClass::kOrdinary)) verdict = std::move(other);
  }
  return verdict;
}

Result<std::vector<std::string>> HostView::paths_of(const HostFile& file) const {
  TRY_ASSIGN(const Mount* own, mount_of(file));
  std::vector<std::string> paths{file.path};
  TRY_ASSIGN(auto aliases, aliases_of(file, own));
  for (Alias& alias : aliases) {
    if (alias.is_whole) paths.push_back(std::move(alias.path));
  }
  return paths;
}

std::vector<std::string> HostView::mount_points_in(const std::string& folder) const {
  std::vector<std::string> points;
  for (const Mount& mount : mounts_) {
    if (mount.point != folder && path::within(mount.point, folder)) {
      points.emplace_back(path::relative_to(mount.point, folder));
    }
  }
  std::ranges::sort(points);
  points.erase(std::unique(points.begin(), points.end()), points.end());
  return points;
}

std::vector<std::string> HostView::user_state_in(const std::string& folder) const {
  std::vector<std::string> paths;
  for (const Place& place : places_) {
    if (place.per_user && place.path != folder && path::within(place.path, folder)) {
      paths.emplace_back(path::relative_to(place.path, folder));
    }
  }
  return paths;
}

}  // namespace cordon::survey
