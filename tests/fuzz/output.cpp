#include <algorithm>

#include "fuzz/targets.h"
#include "json/tree.h"

namespace cordon::fuzz {

void require_json(std::string_view text) { REQUIRE(json::parse_tree(text, json::ByteEscapes::kDecoded)); }

void require_plain_lines(std::string_view text) {
  REQUIRE(std::ranges::none_of(text, [](unsigned char byte) { return (byte < ' ' && byte != '\n') || byte == 0x7f; }));
}

}  // namespace cordon::fuzz
