#include "policy/restart.h"

#include <algorithm>
#include <cmath>

namespace cordon::policy {
namespace {

double count_of(Duration time) { return static_cast<double>(time.nanoseconds); }

}  // namespace

std::optional<Restarts::Wait> Restarts::after(RestartOn limit, Duration quiet) {
  const bool is_enabled = policy_.restart.value_or(policy_.restart_on || policy_.restart_limit);
  const RestartOn wanted = policy_.restart_on.value_or(RestartOn::kBoth);
  if (!is_enabled || (wanted != RestartOn::kBoth && wanted != limit) || launches_ == policy_.restart_limit) {
    return std::nullopt;
  }
  ++launches_;
  const bool was_quick = quiet < policy_.backoff_recovery_half_life.value_or(kBackoffHalfLife);
  quick_failures_ = was_quick ? quick_failures_ + 1 : 0;
  const Duration wait = back_off(quiet);
  if (quick_failures_ < policy_.circuit_threshold.value_or(UINT64_MAX)) return Wait{wait};
  return Wait{std::max(wait, policy_.circuit_cooldown.value_or(kCircuitCooldown)), true};
}

// Logistic growth: by the multiplier while a wait is short, and ever less as it nears the asymptote.
Duration Restarts::back_off(Duration quiet) {
  const double first = count_of(policy_.backoff_base.value_or(kBackoffBase));
  const double most =
      policy_.backoff_asymptote ? count_of(*policy_.backoff_asymptote) : std::max(first, count_of(kBackoffAsymptote));
  const double base = std::min(first, most);
  const double multiplier = policy_.backoff_multiplier.value_or(kBackoffMultiplier);
  const double half_lives = count_of(quiet) / count_of(policy_.backoff_recovery_half_life.value_or(kBackoffHalfLife));
  const double wait = base + (next_wait_.value_or(base) - base) * std::exp2(-half_lives);
  next_wait_ = most * multiplier * wait / (most + (multiplier - 1) * wait);
  return {std::llround(wait)};
}

}  // namespace cordon::policy
