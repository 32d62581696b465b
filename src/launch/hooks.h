#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "base/result.h"
#include "spec/spec.h"

namespace cordon::launch {

// Runs each hook in turn, here, with `state` on its stdin and no other descriptor of ours. Stops at the first failure.
// `kind` is the hook's name in config.json. `before_exec` runs in each hook's own process, last.
Result<> run_hooks(std::string_view kind, std::span<const spec::Hook> hooks, std::string_view state,
                   const std::function<Result<>()>& before_exec = {});

}  // namespace cordon::launch
