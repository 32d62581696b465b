#pragma once

#include <span>
#include <string>
#include <string_view>

// Edits JSON as text, so that every byte outside the edit stays. The text must be a valid JSON object.
namespace cordon::install {

// A string literal that JSON and TOML read alike.
std::string string_literal(std::string_view text);

// Makes the member at `keys` a string, and adds the objects on the way in the text's own layout.
std::string set_json_string(std::string text, std::span<const std::string_view> keys, std::string_view value);
// The same for a value that is JSON already.
std::string set_json_literal(std::string text, std::span<const std::string_view> keys, std::string_view value);

// Removes the member at `keys`, which exists, and each object on the way that held nothing else.
std::string erase_json_member(std::string text, std::span<const std::string_view> keys);

}  // namespace cordon::install
