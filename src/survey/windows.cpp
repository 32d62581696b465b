#include "survey/windows.h"

#include <algorithm>

#include "base/path.h"
#include "base/text.h"

namespace cordon::survey {

using harden::Guard;

Result<> Windows::expect_within_limit() const {
  constexpr uint64_t kMostUses = 1'000'000;
  if (uses_ <= kMostUses) return {};
  return fail("the mounts show too much repository metadata to guard");
}

template <class Use>
Result<> Windows::each_showing(std::string_view path, Use use) {
  for (const Window& window : windows_) {
    if (!window.is_guarded || !path::within(path, window.host_path)) continue;
    ++uses_;
    TRY(expect_within_limit());
    TRY(use(window, path::join(window.prefix, path::relative_to(path, window.host_path))));
  }
  return {};
}

bool Windows::show(std::string_view path) const {
  return std::ranges::any_of(windows_, [&](const Window& window) { return path::within(path, window.host_path); });
}

Result<> Windows::guard_in(const Window& window, std::string relative) {
  if (relative.empty()) {
    window.facts->is_git_metadata = true;
    return {};
  }
  auto target = sys::open_beneath(window.source, relative);
  if (failed_with(target, ENOENT)) return {};  // gone since, or hidden by a submount
  if (!target) return forward_failure(target.error());
  TRY_ASSIGN(const sys::Status status, sys::status_of(*target));
  window.facts->guards.push_back({Guard::Kind::kReadOnly, std::move(relative), sys::inode_of(status)});
  return {};
}

Result<> Windows::guard(std::string_view path) { return each_showing(path, guard_in); }

Result<> Windows::guard_way(const Route& route) {
  // An earlier run may have shut the folder, so as to open it again when nothing in it is guarded.
  if (route.is_barred) {
    TRY(each_showing(route.end.path, [](const Window&, const std::string& relative) -> Result<> {
      return fail_with(EACCES, "reach {}", quote(relative));
    }));
  }
  for (const std::string& link : route.links) TRY(guard(link));
  for (const std::string& detour : route.detours) {
    TRY(each_showing(detour, [](const Window& window, std::string relative) {
      if (!relative.empty()) window.facts->guards.push_back({Guard::Kind::kPin, std::move(relative)});
      return Result<>();
    }));
  }
  return {};
}

Result<> Windows::guard_whole(const Window& window) { return guard_in(window, window.prefix); }

Result<> Windows::guard_all_of(std::string_view path) {
  for (const Window& window : windows_) {
    if (window.is_guarded && path::within(window.host_path, path)) TRY(guard_whole(window));
  }
  return guard(path);
}

void Windows::note_missing(std::string_view path) {
  each_showing(path, [](const Window& window, std::string relative) {
    window.facts->missing_targets.push_back(std::move(relative));
    return Result<>();
  });
}

}  // namespace cordon::survey
