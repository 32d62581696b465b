#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cordon {

// The whole text must be the number, and the number must fit.
template <class Integer>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
  Integer value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// Returns what comes before the first separator, and leaves in `text` what comes after it.
std::string_view take_until(std::string_view& text, char separator);

// Leaves out empty pieces.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> pieces, std::string_view separator);
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

// Escapes control characters, so that users' text cannot drive a terminal or forge a line.
std::string printable(std::string_view text);

// Printable, in double quotes, and shortened in the middle when long.
std::string quote(std::string_view text);

}  // namespace cordon
