#pragma once

#include <span>
#include <string>
#include <vector>

#include "ops/container.h"

// The verbs that only look. None takes a lock.
namespace cordon::ops {

// The OCI state, as hooks read it.
std::string hook_state(const ContainerId& id, const store::State& state, std::string_view status, pid_t pid);

// The OCI state, runc's extra fields and the overrides.
std::string state_json(const Container& container);

// A container that cannot be read is left out, with a warning.
Result<std::vector<Container>> list(const Context& context);
std::string list_json(std::span<const Container> containers);
std::string list_table(std::span<const Container> containers);

// Sorted, with the guardian's. None when the container has stopped.
Result<std::vector<pid_t>> processes(const Container& container);

}  // namespace cordon::ops
