#include "survey/grants.h"

#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>

#include "base/path.h"
#include "base/text.h"
#include "sys/file.h"

namespace cordon::survey {
namespace {

constexpr std::string_view kProgramTrees = "/usr /bin /sbin /lib /lib32 /lib64 /libx32";

// The grant at `path` or the nearest above it that fits.
template <class Predicate>
const GrantMap::value_type* find_around(const GrantMap& grants, std::string_view path, Predicate fits) {
  for (; !path.empty(); path = path == "/" ? "" : path::parent(path)) {
    if (const auto found = grants.find(path); found != grants.end() && fits(found->second)) return &*found;
  }
  return nullptr;
}

std::optional<Access> access_at(const GrantMap& grants, std::string_view path) {
  const auto* found = find_around(grants, path, [](Access) { return true; });
  return found == nullptr ? std::nullopt : std::optional(found->second);
}

// An implied grant only ever adds: it takes no write access away, and shows nothing under a tmpfs.
bool adds_nothing(Access access, std::optional<Access> around) {
  if (!around || access == Access::kTmpfs) return false;
  return access == Access::kImplied || access == around || (access == Access::kReadOnly && around == Access::kImplied);
}

bool is_always_there(std::string_view path) { return path == "/proc" || path == "/dev" || path == "/sys"; }

bool is_public(mode_t mode) {
  const mode_t needed = S_ISDIR(mode) ? S_IROTH | S_IXOTH : S_IROTH;
  return (S_ISDIR(mode) || S_ISREG(mode) || S_ISLNK(mode)) && (mode & needed) == needed;
}

}  // namespace

bool Layout::shows(std::string_view resolved) const {
  return access_at(mounts, resolved).value_or(Access::kTmpfs) != Access::kTmpfs;
}

Result<Grants> Grants::make(std::string folder, std::string home) {
  TRY_ASSIGN(Tracer tracer, Tracer::make());
  return Grants(std::move(tracer), std::move(folder), std::move(home));
}

std::string Grants::absolute(std::string_view path) const {
  if ((path == "~" || path.starts_with("~/")) && !home_.empty()) return home_ + std::string(path.substr(1));
  return path::join(folder_, path);
}

Result<Route> Grants::follow(std::string_view path) {
  TRY_ASSIGN(Route route, in_context(quote(path), tracer_.trace(absolute(path))));
  if (!route.end.fd) return route;
  for (const std::string& link : route.links) {
    if (links_.contains(link) || path::within(link, "/proc") || path::within(link, "/dev")) continue;
    TRY_ASSIGN(links_[link], sys::read_link(sys::kCwd, link));
  }
  return route;
}

void Grants::record(const Route& route, Access access) {
  for (const std::string& link : route.links) crossings_.emplace_back(link, route.end.path);
  Access& granted = grants_.try_emplace(route.end.path, access).first->second;
  granted = std::max(granted, access);
}

Result<std::string> Grants::add(std::string_view path, Access access) {
  TRY_ASSIGN(Route route, follow(path));
  if (!route.end.fd && access != Access::kTmpfs) return fail_with(route.is_barred ? EACCES : ENOENT, "{}", quote(path));
  if (!is_always_there(route.end.path)) record(route, access);
  return std::move(route.end.path);
}

Result<> Grants::add_if_present(const std::string& path, bool public_only) {
  TRY_ASSIGN(const Route route, follow(path));
  if (!route.is_folder() && !route.is_file()) return {};
  if (public_only && !is_public(route.end.status.st_mode)) {
    masks_.push_back(route.end.path);  // a wider grant may show it
    return {};
  }
  record(route, Access::kImplied);
  return public_only && route.is_folder() ? hide_private(route.end.fd, route.end.path) : Result<>();
}

Result<> Grants::hide_private(sys::BorrowedFd folder, const std::string& path) {
  TRY_ASSIGN(const std::vector<std::string> names, in_context(quote(path), sys::list_folder(folder)));
  for (const std::string& name : names) {
    sys::Status status{};
    if (::fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) < 0) continue;
    if (!is_public(status.st_mode)) {
      masks_.push_back(path::join(path, name));
    } else if (S_ISDIR(status.st_mode)) {
      TRY_ASSIGN(const sys::Fd inner, sys::open_beneath(folder, name));
      TRY(hide_private(inner, path::join(path, name)));
    }
  }
  return {};
}

std::vector<std::string> Grants::expand(std::string_view pattern) const {
  std::string full(pattern);
  if (pattern.starts_with('$')) {
    const char* value = std::getenv(std::string(take_until(pattern, '/').substr(1)).c_str());
    if (value == nullptr || *value != '/') return {};
    full = path::join(value, pattern);
  } else if (pattern.starts_with('~')) {
    if (home_.empty()) return {};
    full = absolute(pattern);
  }
  if (pattern.find('*') == std::string_view::npos) return {full};
  const std::string folder(path::parent(full));
  const std::string wanted(path::name(full));
  std::vector<std::string> paths;
  const auto names = sys::open(folder, O_PATH).and_then(sys::list_folder);
  if (!names) return paths;
  for (const std::string& name : *names) {
    if (::fnmatch(wanted.c_str(), name.c_str(), 0) == 0) paths.push_back(path::join(folder, name));
  }
  return paths;
}

Result<> Grants::add_preset(const policy::Preset& preset) {
  for (const auto& [patterns, public_only] : {std::pair{preset.paths, false}, {preset.public_paths, true}}) {
    for (const std::string_view pattern : split(patterns, ' ')) {
      for (const std::string& path : expand(pattern)) TRY(add_if_present(path, public_only));
    }
  }
  return {};
}

Result<> Grants::check_crossings() const {
  for (const auto& [link, end] : crossings_) {
    const auto* writable = find_around(grants_, link, [](Access access) { return access == Access::kReadWrite; });
    if (writable == nullptr || path::within(end, writable->first)) continue;
    return fail(
        "the link {} leads out of a writable folder, and an earlier run may have made it; if you mean {}, "
        "name that",
        quote(link), quote(end));
  }
  return {};
}

Result<Layout> Grants::finish() {
  TRY(check_crossings());
  Layout layout;
  for (const std::string_view tree : split(kProgramTrees, ' ')) layout.unwalked.emplace_back(tree);
  for (const auto& [path, access] : grants_) {
    if (!adds_nothing(access, access_at(layout.mounts, path))) layout.mounts.emplace(path, access);
    if (access == Access::kImplied && !path::within(path, "/usr")) layout.unwalked.push_back(path);
  }
  for (auto& [path, target] : links_) {
    if (!layout.shows(path)) layout.links.push_back({path, std::move(target)});
  }
  for (std::string& path : masks_) {
    const bool is_named =
        find_around(grants_, path, [](Access access) { return access != Access::kImplied; }) != nullptr;
    if (!is_named) layout.masks.push_back(std::move(path));
  }
  return layout;
}

}  // namespace cordon::survey
