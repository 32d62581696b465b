#pragma once

#include "base/result.h"
#include "spec/spec.h"

namespace cordon::survey {

// A path must name a namespace of its entry's type, even where the container will get a new one instead.
Result<> check_namespace_paths(const spec::Spec& spec);

}  // namespace cordon::survey
