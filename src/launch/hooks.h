#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "base/result.h"
#include "spec/spec.h"
#include "sys/fd.h"

namespace cordon::launch {

struct HookOptions {
  sys::BorrowedFd container;              // a pidfd; a hook that outlasts it is killed
  std::function<Result<>()> before_exec;  // runs in each hook's own process, last
};

// Runs each hook in turn, here, with `state` on its stdin and no other descriptor of ours. Stops at the first failure.
// `kind` is the hook's name in config.json.
Result<> run_hooks(std::string_view kind, std::span<const spec::Hook> hooks, std::string_view state,
                   const HookOptions& options = {});

}  // namespace cordon::launch
