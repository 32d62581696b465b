#include "survey/git_index.h"

#include "base/units.h"

namespace cordon::survey {
namespace {

constexpr size_t kHeaderSize = 12;
constexpr size_t kModeOffset = 24;
constexpr size_t kHashOffset = 40;
constexpr uint32_t kTypeBits = 0170000;
constexpr uint32_t kGitlinkType = 0160000;
constexpr uint32_t kHasMoreFlags = 0x4000;
constexpr uint32_t kNameSizeBits = 0xFFF;  // all set for a longer name
constexpr Bytes kLongestName = kibibytes(256);
constexpr Bytes kMostGitlinkText = mebibytes(8);

uint32_t big_endian(std::string_view data, size_t offset, size_t size) {
  uint32_t value = 0;
  for (const char byte : data.substr(offset, size)) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

// Git's own variable-length number, in which each further byte also adds one. Leaves `offset` after it.
uint64_t read_varint(std::string_view data, size_t& offset) {
  uint64_t value = 0;
  while (offset < data.size()) {
    const auto byte = static_cast<unsigned char>(data[offset++]);
    value |= byte & 0x7F;
    if (byte < 0x80) break;
    value = (value + 1) << 7;
  }
  return value;
}

}  // namespace

size_t GitlinkReader::read_header(std::string_view data) {
  if (data.size() < kHeaderSize) return 0;
  const uint32_t version = big_endian(data, 4, 4);
  const bool is_known = data.starts_with("DIRC") && version >= 2 && version <= 4;
  version_ = is_known ? version : 2;
  entries_left_ = is_known ? big_endian(data, 8, 4) : 0;
  return kHeaderSize;
}

size_t GitlinkReader::read_entry(std::string_view data) {
  size_t start = kHashOffset + hash_size_ + 2;
  if (data.size() < start) return 0;
  const uint32_t flags = big_endian(data, start - 2, 2);
  if ((flags & kHasMoreFlags) != 0) start += 2;
  const uint64_t dropped = version_ == 4 ? read_varint(data, start) : 0;
  const bool is_sized = version_ != 4 && (flags & kNameSizeBits) != kNameSizeBits;
  const size_t end = is_sized ? start + (flags & kNameSizeBits) : data.find('\0', start);
  if (end >= data.size()) return 0;
  const size_t size = version_ == 4 ? end + 1 : (end + 8) & ~size_t{7};
  if (size > data.size()) return 0;

  std::string_view name = data.substr(start, end - start);
  if (version_ == 4) {
    // The first entry of a block drops more than there is.
    name_.resize(name_.size() - std::min<uint64_t>(dropped, name_.size()));
    name = name_.append(name);
  }
  if ((big_endian(data, kModeOffset, 4) & kTypeBits) == kGitlinkType && !name.empty()) {
    gitlink_text_ += sizeof(std::string) + gitlinks_.emplace_back(name).size();
  }
  --entries_left_;
  return size;
}

Result<> GitlinkReader::feed(std::string_view piece) {
  std::string_view data = unread_.append(piece);
  while (!is_done()) {
    const size_t used = version_ == 0 ? read_header(data) : read_entry(data);
    if (name_.size() > kLongestName.count || (used == 0 && data.size() > kLongestName.count)) {
      return fail("it has a name longer than {}", kLongestName.text());
    }
    if (gitlink_text_ > kMostGitlinkText.count) return fail("it has too many submodules");
    if (used == 0) break;
    data.remove_prefix(used);
  }
  unread_.erase(0, is_done() ? unread_.size() : unread_.size() - data.size());
  return {};
}

}  // namespace cordon::survey
