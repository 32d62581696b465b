#pragma once

#include <optional>

#include "policy/run_policy.h"

namespace cordon::policy {

inline constexpr Duration kBackoffBase = milliseconds(250);
inline constexpr double kBackoffMultiplier = 2;
inline constexpr Duration kBackoffAsymptote = seconds(300);
inline constexpr Duration kBackoffHalfLife = seconds(300);
inline constexpr Duration kCircuitCooldown = seconds(900);

// Decides whether and when a run starts again.
class Restarts {
 public:
  struct Wait {
    Duration time;
    bool is_cooldown = false;
  };

  explicit Restarts(const RunPolicy& policy) : policy_(policy) {}

  // `limit` ended an attempt that had run for `quiet`. Nothing when no further one is allowed.
  std::optional<Wait> after(RestartOn limit, Duration quiet);

 private:
  Duration back_off(Duration quiet);

  const RunPolicy& policy_;
  uint64_t launches_ = 0;  // further ones
  uint64_t quick_failures_ = 0;
  std::optional<double> next_wait_;  // in nanoseconds, before recovery
};

}  // namespace cordon::policy
