#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace cordon {

// Safe as a file name and as a cgroup name.
class ContainerId {
 public:
  static Result<ContainerId> parse(std::string_view text);
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  explicit ContainerId(std::string_view text) : text_(text) {}
  std::string text_;
};

}  // namespace cordon
