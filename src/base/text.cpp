#include "base/text.h"

#include "base/format.h"
#include "base/utf8.h"

namespace cordon {

std::string_view take_until(std::string_view& text, char separator) {
  const size_t end = text.find(separator);
  const std::string_view piece = text.substr(0, end);
  text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  return piece;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    if (const std::string_view piece = take_until(text, separator); !piece.empty()) pieces.push_back(piece);
  }
  return pieces;
}

std::string join(std::span<const std::string> pieces, std::string_view separator) {
  std::string text;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) text += separator;
    text += piece;
  }
  return text;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const uint32_t byte = byte_at(text, 0);
    const size_t length = character_length(text);
    const std::string_view character = text.substr(0, length == 0 ? 1 : length);
    if (length == 0 || byte < 0x20 || byte == 0x7f) {  // a stray byte may be a control to a terminal too
      safe += cordon::format("\\x{:02x}", byte);
    } else if (is_c1_control(character)) {
      safe += cordon::format("\\u{:04x}", byte_at(character, 1));
    } else {
      safe += character;
    }
    text.remove_prefix(character.size());
  }
  return safe;
}

std::string quote(std::string_view text) {
  constexpr size_t kEnd = 200;
  if (text.size() <= 2 * kEnd) return cordon::format("\"{}\"", printable(text));
  return cordon::format("\"{}...{}\"", printable(text.substr(0, kEnd)), printable(text.substr(text.size() - kEnd)));
}

}  // namespace cordon
