#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace cordon::json {

inline constexpr size_t kDeepest = 64;

enum class Kind : uint8_t { kNull, kFalse, kTrue, kNumber, kString, kArray, kObject };

// A parsed text, flat and in the text's order. The root is node 0, and an object's keys and values alternate.
struct Tree {
  static constexpr uint32_t kLargestExtent = (1U << 28) - 1;

  struct Node {
    uint32_t offset;       // of a string's or a number's bytes
    uint32_t extent : 28;  // their length or, for a container, the index of the node that follows it
    Kind kind : 4;
  };

  std::vector<Node> nodes;
  std::string bytes;

  [[nodiscard]] std::string_view text(uint32_t index) const {
    return {bytes.data() + nodes[index].offset, nodes[index].extent};
  }
  [[nodiscard]] uint32_t after(uint32_t index) const {
    return nodes[index].kind >= Kind::kArray ? nodes[index].extent : index + 1;
  }

  // "mounts[3].source", and "" for the root. It searches from the root, so it is for errors only.
  [[nodiscard]] std::string path_of(uint32_t index) const;
};

void append_key(std::string& path, std::string_view key);

// Whether \udc80 to \udcff stand for the bytes 0x80 to 0xff, as they do in what Writer wrote.
enum class ByteEscapes : bool { kRefused, kDecoded };

Result<Tree> parse_tree(std::string_view text, ByteEscapes byte_escapes, size_t most_values = SIZE_MAX);

}  // namespace cordon::json
