#pragma once

#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace cordon::sys {

// On a terminal, unless NO_COLOR is set to anything but "" or TERM is "dumb".
inline bool wants_colour(int fd) {
  const char* refused = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  if (refused != nullptr && *refused != '\0') return false;
  return (terminal == nullptr || std::string_view(terminal) != "dumb") && ::isatty(fd) == 1;
}

}  // namespace cordon::sys
