#pragma once

#include <functional>
#include <string>

#include "ops/container.h"

// Each event is one line of JSON in runc's shape, with no newline.
namespace cordon::ops {

std::string stats_event(const ContainerId& id, const cgroup::Usage& usage, const harden::Limits& limits);

Result<std::string> stats(const Context& context, const ContainerId& id);

// Gives `emit` a stats event at each interval and an oom event at an OOM kill, until the container stops.
Result<> follow_events(const Context& context, const ContainerId& id, Duration interval,
                       const std::function<Result<>(const std::string&)>& emit);

}  // namespace cordon::ops
