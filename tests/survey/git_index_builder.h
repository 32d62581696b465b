#pragma once

#include <string>
#include <vector>

namespace cordon::test {

struct IndexEntry {
  std::string name;
  bool is_gitlink = false;
};

// A git index. In version 4 each name may drop at most 127 bytes of the one before.
inline std::string git_index(const std::vector<IndexEntry>& entries, uint32_t version = 2, size_t hash_size = 20) {
  std::string index = "DIRC";
  const auto put = [&](size_t value, int bytes) {
    while (bytes-- > 0) index += static_cast<char>(value >> (8 * bytes));
  };
  put(version, 4);
  put(entries.size(), 4);
  std::string previous;
  for (const auto& [name, is_gitlink] : entries) {
    const size_t start = index.size();
    index.append(24, '\1');
    put(is_gitlink ? 0160000 : 0100644, 4);
    index.append(12 + hash_size, '\2');
    put(std::min<size_t>(name.size(), 0xFFF) | (version == 3 ? 0x4000 : 0), 2);
    if (version == 3) put(0, 2);
    size_t shared = 0;
    while (version == 4 && shared < previous.size() && previous[shared] == name[shared]) ++shared;
    if (version == 4) put(previous.size() - shared, 1);
    index += name.substr(shared);
    index.append(version == 4 ? 1 : 8 - (index.size() - start) % 8, '\0');
    previous = name;
  }
  return index.append(hash_size, '\3');
}

}  // namespace cordon::test
