#include "base/result.h"

#include <cstring>

namespace cordon {

std::string_view describe_errno(int code) {
  switch (code) {
    case ENOENT: return "it is missing (ENOENT)";
    case EACCES: return "access was refused (EACCES)";
    case EPERM: return "the kernel refused (EPERM)";
    case ENOTDIR: return "a file stands where a folder should (ENOTDIR)";
    case EISDIR: return "a folder stands where a file should (EISDIR)";
    default: break;
  }
  const char* text = strerrordesc_np(code);
  return text == nullptr ? "unknown error" : text;
}

Failure make_failure(int code, fmt::string_view pattern, fmt::format_args arguments) {
  std::string message = format_arguments(pattern, arguments);
  if (code != 0) message.append(": ").append(describe_errno(code));
  return Failure(Error{std::move(message), code});
}

Failure prefixed(std::string_view context, Error error) {
  error.message = cordon::format("{}: {}", context, error.message);
  return Failure(std::move(error));
}

Failure forward_failure(Error& error) { return Failure(std::move(error)); }

}  // namespace cordon
