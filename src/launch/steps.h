#pragma once

#include <span>
#include <string_view>

#include "base/result.h"

namespace cordon::launch {

// A table of steps gives both the order and the labels for errors.
template <class Context>
struct Step {
  std::string_view label;  // empty where the step's errors speak for themselves
  Result<> (*run)(Context&);
};

template <class Context>
Result<> run_steps(std::span<const Step<std::type_identity_t<Context>>> steps, Context& context) {
  for (const auto& step : steps)
    TRY(step.label.empty() ? step.run(context) : in_context(step.label, step.run(context)));
  return {};
}

}  // namespace cordon::launch
