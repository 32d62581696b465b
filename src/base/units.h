#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace cordon {

struct Bytes {
  uint64_t count = 0;

  // "512MiB", "1g", "1.5 GiB", "512MB" or a bare count. A single letter is binary, as in Docker; "MB" is decimal.
  static Result<Bytes> parse(std::string_view text);
  [[nodiscard]] std::string text() const;  // "4 GiB"
  auto operator<=>(const Bytes&) const = default;
};

constexpr Bytes kibibytes(uint64_t count) { return {count << 10}; }
constexpr Bytes mebibytes(uint64_t count) { return {count << 20}; }
constexpr Bytes gibibytes(uint64_t count) { return {count << 30}; }

struct Duration {
  int64_t nanoseconds = 0;

  // "30s", "1.5h", "1h30m", "500ms" or "10 min". A number needs its unit, unless it is 0.
  static Result<Duration> parse(std::string_view text);
  [[nodiscard]] std::string text() const;  // "1h30m"
  auto operator<=>(const Duration&) const = default;
};

constexpr Duration milliseconds(int64_t count) { return {count * 1'000'000}; }
constexpr Duration seconds(int64_t count) { return {count * 1'000'000'000}; }

}  // namespace cordon
