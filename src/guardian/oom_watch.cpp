#include "guardian/oom_watch.h"

#include <array>

namespace cordon::guardian {
namespace {

// Cgroup v1 signals an OOM before it counts the kill, and also when the victim is another container.
constexpr Duration kRecheckInterval = milliseconds(2);
constexpr int kRechecks = 500;

uint64_t take_count(sys::BorrowedFd eventfd) {
  uint64_t count = 0;
  return ::read(eventfd.get(), &count, sizeof count) == sizeof count ? count : 0;
}

}  // namespace

// Reading re-arms either kind of descriptor.
bool OomWatch::hear_alarm() {
  if (!charge_.memory_event_is_eventfd) {
    std::array<char, 512> ignored{};
    return ::pread(charge_.memory_event.get(), ignored.data(), ignored.size(), 0) > 0;
  }
  const uint64_t count = take_count(charge_.memory_event);
  alarms_ += count;
  rechecks_left_ = kRechecks;
  return count != 0;
}

std::optional<Duration> OomWatch::next_check() const {
  return rechecks_left_ > 0 ? std::optional(kRecheckInterval) : std::nullopt;
}

bool OomWatch::check() {
  if (rechecks_left_ > 0) --rechecks_left_;
  return has_killed();
}

bool OomWatch::has_killed() const { return has_counted("\noom_kill "); }

// Cgroup v2 counts the OOMs of our own limit. Cgroup v1 signals each OOM to every cgroup under the one that had it,
// from the top down, so ours are those that the parent did not hear of.
bool OomWatch::own_limit_was_reached() const {
  if (charge_.shares_memory_limit || has_counted("\noom ")) return true;
  if (!charge_.memory_event_is_eventfd) return false;
  const uint64_t heard = alarms_ + take_count(charge_.memory_event);
  return heard > take_count(charge_.parents_memory_event);
}

bool OomWatch::has_counted(std::string_view label) const {
  std::array<char, 512> buffer{};
  const ssize_t size = ::pread(charge_.oom_counter.get(), buffer.data(), buffer.size() - 1, 0);
  const size_t line = std::string_view(buffer.data(), size > 0 ? size : 0).find(label);
  return line != std::string_view::npos && buffer[line + label.size()] != '0';
}

}  // namespace cordon::guardian
