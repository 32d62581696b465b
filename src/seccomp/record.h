#pragma once

#include <string>
#include <string_view>

#include "seccomp/filter.h"

// A filter as bytes, for storing.
namespace cordon::seccomp {

// BLAKE2b, 32 bytes.
std::string digest(std::string_view data, std::string_view key = {});

// The checksum covers `key`, so a record is valid only under the name that it was stored under.
std::string pack(const Filter& filter, std::string_view key = {});
Result<Filter> unpack(std::string_view record, std::string_view key = {});

}  // namespace cordon::seccomp
