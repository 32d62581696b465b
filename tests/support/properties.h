#pragma once

#include <rapidcheck.h>

#include <cstdlib>

namespace cordon::test {

// The same cases at every run, unless RC_PARAMS gives another seed.
template <class Property>
bool always(const Property& property) {
  ::setenv("RC_PARAMS", "seed=1 max_success=400", /*replace=*/0);
  return rc::check(property);
}

}  // namespace cordon::test
