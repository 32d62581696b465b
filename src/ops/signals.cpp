#include "ops/signals.h"

#include <csignal>
#include <cstring>

#include "base/text.h"

namespace cordon::ops {
namespace {

std::optional<int> real_time_signal(std::string_view name) {
  if (name == "rtmin") return SIGRTMIN;
  if (name == "rtmax") return SIGRTMAX;
  const bool counts_up = name.starts_with("rtmin+");
  if (!counts_up && !name.starts_with("rtmax-")) return std::nullopt;
  const auto steps = parse_integer<uint8_t>(name.substr(std::strlen("rtmin+")));
  if (!steps || *steps > SIGRTMAX - SIGRTMIN) return std::nullopt;
  return counts_up ? SIGRTMIN + *steps : SIGRTMAX - *steps;
}

std::optional<int> named_signal(std::string_view name) {
  if (name.starts_with("sig")) name.remove_prefix(std::strlen("sig"));
  for (int signal = 1; signal < NSIG; ++signal) {
    const char* known = sigabbrev_np(signal);
    if (known != nullptr && lower_case(known) == name) return signal;
  }
  if (name == "io") return SIGIO;
  if (name == "iot") return SIGABRT;
  if (name == "cld") return SIGCHLD;
  return real_time_signal(name);
}

}  // namespace

Result<int> parse_signal(std::string_view text) {
  if (const auto number = parse_integer<uint8_t>(text); number && *number < NSIG) return *number;
  if (const auto named = named_signal(lower_case(text))) return *named;
  return fail("unknown signal {}", quote(text));
}

}  // namespace cordon::ops
