#pragma once

#include <optional>
#include <string>
#include <string_view>

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t room);

namespace cordon::fuzz {

// Changes one part of a JSON text and keeps its syntax, which few changes of bytes do. Nothing if it is not JSON.
std::optional<std::string> mutate_json(std::string_view text, unsigned seed);

}  // namespace cordon::fuzz
