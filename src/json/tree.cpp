#include "json/tree.h"

#include "base/text.h"

namespace cordon::json {

void append_key(std::string& path, std::string_view key) {
  constexpr size_t kLongestBare = 64;
  constexpr std::string_view kBare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-$";
  if (key.empty() || key.size() > kLongestBare || key.find_first_not_of(kBare) != std::string_view::npos) {
    path += cordon::format("[{}]", quote(key));
  } else {
    path.append(path.empty() ? "" : ".").append(key);
  }
}

std::string Tree::path_of(uint32_t index) const {
  std::string path;
  for (uint32_t parent = 0; parent != index;) {
    const uint32_t keys = nodes[parent].kind == Kind::kObject ? 1 : 0;
    uint32_t child = parent + 1 + keys;
    size_t position = 0;
    for (; after(child) <= index; ++position) child = after(child) + keys;
    if (keys != 0) {
      append_key(path, text(child - 1));
    } else {
      path += cordon::format("[{}]", position);
    }
    parent = child;
  }
  return path;
}

}  // namespace cordon::json
