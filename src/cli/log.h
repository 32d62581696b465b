#pragma once

#include <string>
#include <string_view>

#include "harden/override.h"

namespace cordon::cli {

enum class LogFormat { kText, kJson };

// One line, in the shape that runc's logs have.
std::string log_record(LogFormat format, std::string_view level, std::string_view message, std::string_view time);

// The file is opened only to write to it, so a quiet call costs nothing and no container can inherit it.
struct Log {
  std::string path;  // empty without --log
  LogFormat format = LogFormat::kText;

  // These go to stderr and to the file, as some engines read one and some the other.
  void error(std::string_view message) const;
  void warning(std::string_view message) const;
  // Only to the file: engines put our stderr in the container's.
  void overrides(const harden::Overrides& overrides) const;
};

}  // namespace cordon::cli
