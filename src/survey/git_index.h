#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace cordon::survey {

// Picks the submodules out of a git index of version 2 to 4. It takes the file in pieces, as that may be large.
class GitlinkReader {
 public:
  explicit GitlinkReader(bool uses_sha256) : hash_size_(uses_sha256 ? 32 : 20) {}

  // Fails only past a limit. What git would reject just ends the reading.
  Result<> feed(std::string_view piece);

  [[nodiscard]] bool is_done() const { return version_ != 0 && entries_left_ == 0; }
  [[nodiscard]] const std::vector<std::string>& gitlinks() const { return gitlinks_; }

 private:
  // These give the bytes that they used, or 0 when `data` ends too soon.
  size_t read_header(std::string_view data);
  size_t read_entry(std::string_view data);

  size_t hash_size_;
  uint32_t version_ = 0;
  uint32_t entries_left_ = 0;
  std::string unread_;
  std::string name_;  // of the last entry, in version 4
  std::vector<std::string> gitlinks_;
  size_t gitlink_text_ = 0;
};

}  // namespace cordon::survey
