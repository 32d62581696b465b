#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spec/spec.h"

// What an engine makes up anew for each run. A caller can write the same names, so each is known by its value too.
namespace cordon::admission {

// Each name once, without Kubernetes' service variables. A sealed run gets this, so nothing can hide in those.
std::vector<std::string> sealed_environment(const spec::Spec& spec);

// Whether NAME=VALUE is the HOSTNAME that an engine gave.
bool is_engines_hostname(std::string_view entry, const spec::Spec& spec);

// The names along a bind's source. One that is an id of the container, its Pod or its anonymous volume is absent.
std::vector<std::optional<std::string_view>> lasting_names(std::string_view source);

}  // namespace cordon::admission
