// What a host policy and a run policy may name as a limit.
#pragma once

#include "base/units.h"

namespace cordon::policy {

// Nothing starts in less, and a small number is most likely one whose unit was left out.
inline constexpr Bytes kLeastMemory = mebibytes(1);

inline constexpr uint64_t kMostPids = (uint64_t{1} << 22) - 1;  // the highest pid that Linux gives

// The kernel's shortest quota is a hundredth of its usual period.
inline constexpr double kLeastCpus = 0.01;

}  // namespace cordon::policy
