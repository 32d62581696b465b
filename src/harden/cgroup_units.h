// The kernel's defaults and bounds for a cgroup. Times are in microseconds.
#pragma once

#include <algorithm>
#include <cstdint>

namespace cordon::harden {

inline constexpr uint64_t kDefaultPeriod = 100'000;
inline constexpr uint64_t kLongestPeriod = 1'000'000;  // the kernel's maximum
inline constexpr uint64_t kLeastCpuTime = 1'000;       // the kernel's minimum, for both the quota and the period
inline constexpr uint64_t kDefaultShares = 1024;
inline constexpr uint16_t kDefaultWeight = 100;  // for I/O, and on v2 for the CPU

// value * times / over, rounded down, and at most INT64_MAX.
inline uint64_t scale(uint64_t value, uint64_t times, uint64_t over) {
  return static_cast<uint64_t>(std::min<__uint128_t>(__uint128_t{value} * times / over, INT64_MAX));
}

}  // namespace cordon::harden
