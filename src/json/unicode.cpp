#include "json/unicode.h"

#include <cstdint>

#include "base/text.h"
#include "base/utf8.h"

namespace cordon::json {
namespace {

std::optional<uint32_t> take_code_unit(std::string_view& text) {
  if (!text.starts_with("\\u")) return std::nullopt;
  const auto unit = parse_integer<uint32_t>(text.substr(2, 4), 16);
  text.remove_prefix(6);
  return unit;
}

char lower(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter; }

}  // namespace

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const size_t length = byte_at(text, 0) < 0x80 ? 1 : character_length(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

std::string_view fault_in_escapes(std::string_view literal, bool allow_byte_escapes) {
  for (size_t next = 0; (next = literal.find('\\')) != std::string_view::npos;) {
    literal.remove_prefix(next);
    const auto unit = take_code_unit(literal);
    if (!unit) {
      literal.remove_prefix(2);
    } else if (*unit == 0) {
      return "a string cannot hold a NUL";
    } else if (is_surrogate(*unit) && !(allow_byte_escapes && *unit >= 0xdc80 && *unit <= 0xdcff)) {
      const uint32_t second = take_code_unit(literal).value_or(0);
      if (*unit >= 0xdc00 || second < 0xdc00 || second > 0xdfff) return "a \\u escape is half of a surrogate pair";
    }
  }
  return {};
}

void append_restoring_bytes(std::string& out, std::string_view decoded) {
  for (size_t i = 0; i < decoded.size(); ++i) {
    if (byte_at(decoded, i) == 0xed && byte_at(decoded, i + 1) >= 0xb2) {
      out += static_cast<char>(byte_at(decoded, i + 1) << 6 | (byte_at(decoded, i + 2) & 0x3f));
      i += 2;
    } else {
      out += decoded[i];
    }
  }
}

bool folds_to(std::string_view key, std::string_view known) {
  constexpr std::string_view kKelvinSign = "\u212a";
  constexpr std::string_view kLongS = "\u017f";
  for (const char known_letter : known) {
    const char letter = lower(known_letter);
    if (!key.empty() && lower(key.front()) == letter) {
      key.remove_prefix(1);
    } else if (letter == 'k' && key.starts_with(kKelvinSign)) {
      key.remove_prefix(kKelvinSign.size());
    } else if (letter == 's' && key.starts_with(kLongS)) {
      key.remove_prefix(kLongS.size());
    } else {
      return false;
    }
  }
  return key.empty();
}

}  // namespace cordon::json
