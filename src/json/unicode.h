#pragma once

#include <string>
#include <string_view>

namespace cordon::json {

bool is_utf8(std::string_view text);

// What is wrong with the \u escapes of a well-formed string literal, or "".
std::string_view fault_in_escapes(std::string_view literal, bool allow_byte_escapes);

// Appends what yajl decoded, with each of the surrogates \udc80 to \udcff as the byte that it stands for.
void append_restoring_bytes(std::string& out, std::string_view decoded);

// Whether Go's decoder, which the engines use, would take `key` for the ASCII name `known`.
bool folds_to(std::string_view key, std::string_view known);

}  // namespace cordon::json
