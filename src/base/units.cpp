#include "base/units.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/text.h"

namespace cordon {
namespace {

struct Unit {
  std::string_view spellings;
  uint64_t scale;
};

constexpr uint64_t kSecond = 1'000'000'000;
constexpr uint64_t kLargest = uint64_t{1} << 62;  // leaves room to add two values

constexpr std::array kByteUnits{
    Unit{"t ti tib", 1ULL << 40}, Unit{"g gi gib", 1ULL << 30}, Unit{"m mi mib", 1ULL << 20},
    Unit{"k ki kib", 1ULL << 10}, Unit{"b byte bytes", 1},      Unit{"tb", 1'000'000'000'000},
    Unit{"gb", 1'000'000'000},    Unit{"mb", 1'000'000},        Unit{"kb", 1'000},
};

// Largest first, each under the name that it prints with.
constexpr std::array kTimeUnits{
    Unit{"d day days", 86'400 * kSecond},
    Unit{"h hr hrs hour hours", 3'600 * kSecond},
    Unit{"m min mins minute minutes", 60 * kSecond},
    Unit{"s sec secs second seconds", kSecond},
    Unit{"ms", 1'000'000},
    Unit{"us", 1'000},
    Unit{"ns", 1},
};

std::string_view take_while(std::string_view& text, std::string_view allowed) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(allowed));
  text = trim(text.substr(taken.size()));
  return taken;
}

std::optional<uint64_t> scale_of(std::string_view name, std::span<const Unit> units) {
  for (const Unit& unit : units) {
    for (std::string_view spellings = unit.spellings; !spellings.empty();) {
      if (take_until(spellings, ' ') == name) return unit.scale;
    }
  }
  return std::nullopt;
}

// Takes one number and its unit from the front of lower-case text.
std::optional<uint64_t> take_quantity(std::string_view& text, std::span<const Unit> units) {
  std::string_view fraction = take_while(text, "0123456789.");
  const std::string_view whole = take_until(fraction, '.');
  const auto scale = scale_of(take_while(text, "abcdefghijklmnopqrstuvwxyz"), units);
  const auto digits = parse_integer<uint64_t>(std::string(whole).append(fraction));
  if (!scale || !digits || fraction.size() > 18) return std::nullopt;
  __uint128_t value = __uint128_t{*digits} * *scale;
  for (size_t i = 0; i < fraction.size(); ++i) value /= 10;
  if (value > kLargest) return std::nullopt;
  // Zero often means "no limit", so the tiniest request must not be rounded to it.
  return std::max<uint64_t>(static_cast<uint64_t>(value), *digits == 0 ? 0 : 1);
}

}  // namespace

Result<Bytes> Bytes::parse(std::string_view text) {
  const std::string lower = lower_case(trim(text));
  if (const auto bare = parse_integer<uint64_t>(lower); bare && *bare <= kLargest) return Bytes{*bare};
  std::string_view rest = lower;
  const auto quantity = take_quantity(rest, kByteUnits);
  if (!quantity || !rest.empty()) return fail("{} is not a size; write it like 512MiB or 1.5GiB", quote(text));
  return Bytes{*quantity};
}

std::string Bytes::text() const {
  constexpr std::array<std::string_view, 5> kNames{"bytes", "KiB", "MiB", "GiB", "TiB"};
  size_t power = 0;
  while (power + 1 < kNames.size() && count >> (10 * (power + 1)) != 0) ++power;
  const uint64_t scale = uint64_t{1} << (10 * power);
  if (count % scale == 0) return cordon::format("{} {}", count / scale, kNames[power]);
  return cordon::format("{}.{} {}", count / scale, count % scale * 10 / scale, kNames[power]);
}

Result<Duration> Duration::parse(std::string_view text) {
  const std::string lower = lower_case(trim(text));
  if (lower == "0") return Duration{};
  std::string_view rest = lower;
  uint64_t total = 0;
  do {
    const auto quantity = take_quantity(rest, kTimeUnits);
    if (!quantity || total + *quantity > kLargest) {
      return fail("{} is not a duration; write it with a unit, like 30s, 10m or 1h30m", quote(text));
    }
    total += *quantity;
  } while (!rest.empty());
  return Duration{static_cast<int64_t>(total)};
}

std::string Duration::text() const {
  std::string text;
  auto rest = static_cast<uint64_t>(std::max<int64_t>(nanoseconds, 0));
  for (Unit unit : kTimeUnits) {
    if (rest >= unit.scale) text += cordon::format("{}{}", rest / unit.scale, take_until(unit.spellings, ' '));
    rest %= unit.scale;
  }
  return text.empty() ? "0s" : text;
}

}  // namespace cordon
