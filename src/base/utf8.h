#pragma once

#include <cstdint>
#include <string_view>

namespace cordon {

constexpr uint32_t byte_at(std::string_view text, size_t index) { return static_cast<unsigned char>(text[index]); }

constexpr bool is_surrogate(uint32_t code) { return code >= 0xd800 && code <= 0xdfff; }

// The length of the character that starts `text`, or 0 if it is not UTF-8 in its shortest form.
size_t character_length(std::string_view text);

// Whether a whole character is one of U+0080 to U+009F, which terminals obey. Its last byte is then its code.
constexpr bool is_c1_control(std::string_view character) {
  return character.size() == 2 && byte_at(character, 0) == 0xc2 && byte_at(character, 1) < 0xa0;
}

}  // namespace cordon
