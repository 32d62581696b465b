#pragma once

#include "guardian/guardian.h"

namespace cordon::guardian {

// Tells from the cgroup's alarms and counters whether the OOM killer has struck, and at whose limit.
class OomWatch {
 public:
  explicit OomWatch(const Charge& charge) : charge_(charge) {}

  // Call it when the memory event is ready. False when that cannot be read.
  [[nodiscard]] bool hear_alarm();

  // How soon `check` is due with no further alarm.
  [[nodiscard]] std::optional<Duration> next_check() const;

  // Like has_killed, and counts as one of the checks that follow an alarm.
  [[nodiscard]] bool check();

  [[nodiscard]] bool has_killed() const;

  // It consumes the pending alarms, so ask once.
  [[nodiscard]] bool own_limit_was_reached() const;

 private:
  [[nodiscard]] bool has_counted(std::string_view label) const;

  const Charge& charge_;
  int rechecks_left_ = 0;
  uint64_t alarms_ = 0;
};

}  // namespace cordon::guardian
