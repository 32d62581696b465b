#pragma once

#include <cordon/cordon.h>

#include "base/result.h"
#include "policy/run_policy.h"

// Between the public types, which throw, and Cordon's own.
namespace cordon {
inline namespace v1 {

struct PolicyAccess {
  static const policy::RunPolicy& settings(const Policy& policy);
};

}  // namespace v1

namespace client {

template <class T>
T or_throw(Result<T> result) {
  if (!result) throw Exception(result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

// The kernel would end the text there, and so use another path or argument than the caller gave.
inline Result<> refuse_nul(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return fail("it holds a NUL byte");
  return {};
}

}  // namespace client
}  // namespace cordon
