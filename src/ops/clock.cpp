#include "ops/clock.h"

#include <chrono>

#include "base/text.h"
#include "sys/file.h"

namespace cordon::ops {

// Not gmtime, which reads the host's time zone file.
std::string timestamp(timespec time) {
  const std::chrono::sys_seconds moment{std::chrono::seconds(time.tv_sec)};
  const auto midnight = std::chrono::floor<std::chrono::days>(moment);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss clock(moment - midnight);
  return cordon::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:09}Z", static_cast<int>(date.year()),
                        static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                        clock.minutes().count(), clock.seconds().count(), time.tv_nsec);
}

std::string timestamp_now() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  return timestamp(now);
}

Result<std::string> boot_id() {
  TRY_ASSIGN(const std::string text, sys::read_file(sys::kCwd, "/proc/sys/kernel/random/boot_id"));
  return std::string(trim(text));
}

}  // namespace cordon::ops
