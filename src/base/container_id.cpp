#include "base/container_id.h"

#include "base/text.h"

namespace cordon {

Result<ContainerId> ContainerId::parse(std::string_view text) {
  constexpr std::string_view kAllowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.";
  constexpr size_t kLongest = 200;  // leaves room for a prefix and a suffix in one file name
  if (text.empty()) return fail("container id cannot be empty");
  if (text.size() > kLongest || text.front() == '.' || text.find_first_not_of(kAllowed) != std::string_view::npos) {
    return fail("invalid container ID format {}: use up to {} letters, digits and _+-. with no leading dot",
                quote(text), kLongest);
  }
  return ContainerId(text);
}

}  // namespace cordon
