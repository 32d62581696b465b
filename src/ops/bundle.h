#pragma once

#include <string>

#include "base/result.h"
#include "spec/spec.h"

namespace cordon::ops {

// `bundle` is absolute.
Result<spec::Spec> load_config(const std::string& bundle);

// Writes a config.json to start from. Refuses to replace one.
Result<> write_example_config(const std::string& bundle, bool rootless);

}  // namespace cordon::ops
