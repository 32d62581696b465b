#include "base/utf8.h"

#include <array>

namespace cordon {

size_t character_length(std::string_view text) {
  constexpr std::array<uint32_t, 5> kSmallest{0, 0, 0x80, 0x800, 0x10000};
  const uint32_t lead = byte_at(text, 0);
  if (lead < 0x80) return 1;
  if (lead < 0xc0 || lead >= 0xf8) return 0;
  const size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (text.size() < length) return 0;
  uint32_t code = lead & (0x7fU >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((byte_at(text, i) & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte_at(text, i) & 0x3f);
  }
  return code < kSmallest[length] || code > 0x10ffff || is_surrogate(code) ? 0 : length;
}

}  // namespace cordon
