#pragma once

#include <cerrno>
#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <utility>

#include "base/format.h"

namespace cordon {

struct Error {
  std::string message;  // action, object, cause, then the remedy
  int code = 0;         // errno, where a system call failed
  int status = 125;     // the exit status that stands for it: 126 and 127 when the command cannot run
};

template <class T = void>
using Result = tl::expected<T, Error>;
using Failure = tl::unexpected<Error>;

// Engines take libc's words for a missing or forbidden file to mean the container's command, so these avoid them.
std::string_view describe_errno(int code);

[[gnu::cold]] Failure make_failure(int code, fmt::string_view pattern, fmt::format_args arguments);

template <class... Args>
Failure fail(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  return make_failure(0, pattern, fmt::make_format_args(arguments...));
}

// Appends the cause that `code` stands for.
template <class... Args>
Failure fail_with(int code, fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  return make_failure(code, pattern, fmt::make_format_args(arguments...));
}

template <class... Args>
Failure fail_errno(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  return make_failure(errno, pattern, fmt::make_format_args(arguments...));
}

[[gnu::cold]] Failure prefixed(std::string_view context, Error error);

template <class T>
Result<T> in_context(std::string_view context, Result<T> result) {
  if (!result) return prefixed(context, std::move(result.error()));
  return result;
}

template <class T>
bool failed_with(const Result<T>& result, int code) {
  return !result && result.error().code == code;
}

[[gnu::cold]] Failure forward_failure(Error& error);

}  // namespace cordon

#define CORDON_PASTE_TOKENS(a, b) a##b
#define CORDON_PASTE(a, b) CORDON_PASTE_TOKENS(a, b)

// Returns the error of a Result to the caller.
#define TRY(...)                                                                                            \
  do {                                                                                                      \
    if (auto try_result = (__VA_ARGS__); !try_result) return ::cordon::forward_failure(try_result.error()); \
  } while (false)

#define CORDON_TRY_ASSIGN(result, target, ...)                   \
  auto result = (__VA_ARGS__);                                   \
  if (!result) return ::cordon::forward_failure(result.error()); \
  target = std::move(*result)

// Like TRY, and moves the value into `target`, which may be a declaration.
#define TRY_ASSIGN(target, ...) CORDON_TRY_ASSIGN(CORDON_PASTE(try_result_, __COUNTER__), target, __VA_ARGS__)
