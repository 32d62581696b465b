#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "ops/context.h"

namespace cordon::ops {

// Something of Cordon's that is no longer alive.
struct Leftover {
  enum class Kind { kContainer, kDraft };
  enum class Action { kRemoved, kWouldRemove, kKept, kFailed };
  static constexpr std::array<std::string_view, 2> kKindNames{"container", "draft"};
  static constexpr std::array<std::string_view, 4> kActionNames{"removed", "would-remove", "kept", "failed"};

  Kind kind = Kind::kContainer;
  std::string path;
  Action action = Action::kKept;
  std::string reason;
};

// Removes the containers that nobody is going to delete, with their cgroups, and half-written files of the cache.
Result<std::vector<Leftover>> clean(const Context& context, bool dry_run);

}  // namespace cordon::ops
