#include "policy/run_settings.h"

#include <algorithm>

#include "base/text.h"
#include "policy/bounds.h"
#include "policy/presets.h"

namespace cordon::policy {
namespace {

using P = RunPolicy;

constexpr Setting kSettings[] = {
    {"", "read_only_paths", "ro", "PATH", "Show PATH read-only", &P::read_only_paths},
    {"", "read_write_paths", "rw", "PATH", "Show PATH writable, but for repository metadata", &P::read_write_paths},
    {"", "tmpfs_paths", "tmpfs", "PATH", "Put empty scratch space at PATH", &P::tmpfs_paths},
    {"", "presets", "add", "PRESET", "Add system, brew, python, ruby, node or rust", &P::presets},
    {"", "python", "python", "PATH", "Add what this Python needs", &P::pythons},
    {"", "python_venv", "python-venv", "DIR", "Add this virtual environment and its Python", &P::python_venvs},
    {"", "ruby", "ruby", "PATH", "Add what this Ruby needs", &P::rubies},
    {"", "working_dir", "workdir", "DIR", "Start the command in DIR", &P::working_dir},
    {"", "allow_network", "allow-network", "", "Use the host's network", &P::allow_network},
    {"", "new_session", "new-session", "", "Give the command no controlling terminal", &P::new_session},
    {"", "shell", "shell", "", "Run the command as a line of /bin/sh", &P::shell},
    {"", "summary", "summary", "", "Print the outcome and the usage at the end", &P::summary},
    {"", "quiet", "quiet", "", "Print nothing of Cordon's own but errors", &P::quiet},
    {"limits", "memory", "memory", "SIZE", "Limit memory, like +SIZE", &P::memory},
    {"limits", "deadline", "deadline", "TIME", "Limit wall time, like +TIME", &P::deadline, 1},
    {"limits", "pids", "pids", "N", "Limit processes and threads", &P::pids, 1, kMostPids},
    {"limits", "cpus", "cpus", "N", "Limit CPU time, in CPUs", &P::cpus, kLeastCpus},
    {"limits", "limit_grace", "limit-grace", "TIME", "At the deadline send TERM, and KILL after TIME", &P::limit_grace},
    {"limits", "signal_grace", "signal-grace", "TIME", "After TERM, INT, HUP or QUIT, send KILL after TIME",
     &P::signal_grace},
    {"limits", "wait_for", "wait-for", "command|workload", "End with the command, or with its last descendant",
     &P::wait_for},
    {"limits", "enforcement", "enforcement", "hard|watchdog", "Use a cgroup, or sample where there is none",
     &P::enforcement},
    {"restart", "enabled", "restart", "", "Start again when a limit ends the command", &P::restart},
    {"restart", "on", "restart-on", "both|memory-limit|deadline", "Start again after these limits", &P::restart_on},
    {"restart", "limit", "restart-limit", "N", "Start again at most N times", &P::restart_limit},
    {"restart", "backoff_base", "backoff-base", "TIME", "The first wait", &P::backoff_base, 1},
    {"restart", "backoff_multiplier", "backoff-multiplier", "X", "How fast waits grow", &P::backoff_multiplier, 1},
    {"restart", "backoff_asymptote", "backoff-asymptote", "TIME", "The wait that they grow toward",
     &P::backoff_asymptote, 1},
    {"restart", "backoff_recovery_half_life", "backoff-recovery-half-life", "TIME",
     "The quiet time that halves their growth", &P::backoff_recovery_half_life, 1},
    {"restart", "circuit_threshold", "circuit-threshold", "N", "Cool down after N quick failures in a row",
     &P::circuit_threshold, 1},
    {"restart", "circuit_cooldown", "circuit-cooldown", "TIME", "How long to cool down", &P::circuit_cooldown, 1},
    {"restart", "deadline_scope", "deadline-scope", "attempt|supervision", "Time each attempt, or all and their waits",
     &P::deadline_scope},
};

template <class T>
Result<T> parse_value(const Setting& setting, std::string_view text) {
  const std::vector<std::string_view> words = split(setting.value, '|');
  const auto found = std::ranges::find(words, text);
  if (found == words.end()) return fail("{} is not one of {}", quote(text), setting.value);
  return static_cast<T>(found - words.begin());
}

template <>
Result<bool> parse_value(const Setting& /*setting*/, std::string_view text) {
  if (text != "true" && text != "false") return fail("{} is neither true nor false", quote(text));
  return text == "true";
}

template <>
Result<std::string> parse_value(const Setting& setting, std::string_view text) {
  if (text.empty()) return fail("it is empty; give a {}", setting.value);
  if (setting.key == "presets" && find_preset(text) == nullptr) {
    return fail("there is no preset {}; the presets are {}", quote(text), preset_names());
  }
  return std::string(text);
}

template <>
Result<Bytes> parse_value(const Setting& /*setting*/, std::string_view text) {
  TRY_ASSIGN(const Bytes size, Bytes::parse(text));
  if (size < kLeastMemory) return fail("{} is less than 1 MiB; give a size with its unit, like 512MiB", quote(text));
  return size;
}

template <>
Result<Duration> parse_value(const Setting& setting, std::string_view text) {
  constexpr Duration kLongest = seconds(int64_t{3650} * 86'400);  // so that sums of them cannot overflow
  TRY_ASSIGN(const Duration time, Duration::parse(text));
  if (time == Duration{} && setting.lowest > 0) return fail("it cannot be switched off; give a time above zero");
  if (time > kLongest) return fail("{} is longer than {}", quote(text), kLongest.text());
  return time;
}

template <>
Result<double> parse_value(const Setting& setting, std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc{} && end == text.end() && number >= setting.lowest && number <= setting.highest) return number;
  return fail("{} is not a number from {} to {}", quote(text), setting.lowest, setting.highest);
}

template <>
Result<uint64_t> parse_value(const Setting& setting, std::string_view text) {
  if (const auto number = parse_integer<uint64_t>(text); number && parse_value<double>(setting, text)) return *number;
  return fail("{} is not a whole number from {} to {}", quote(text), setting.lowest, setting.highest);
}

template <class T>
Result<> store(std::optional<T>& value, const Setting& setting, std::string_view text) {
  TRY_ASSIGN(value, parse_value<T>(setting, text));
  return {};
}

Result<> store(std::vector<std::string>& list, const Setting& setting, std::string_view text) {
  TRY_ASSIGN(std::string item, parse_value<std::string>(setting, text));
  list.push_back(std::move(item));
  return {};
}

// "m" is minutes, but nobody means 512 of those.
bool reads_both_ways(std::string_view amount) {
  constexpr uint64_t kRoundSize = 64;
  if (!amount.ends_with('m')) return true;
  const auto number = parse_integer<uint64_t>(amount.substr(0, amount.size() - 1));
  return number && *number != 0 && *number % kRoundSize == 0;
}

}  // namespace

std::span<const Setting> run_settings() { return kSettings; }

Result<> set_from_text(RunPolicy& policy, const Setting& setting, std::string_view text) {
  return std::visit([&](auto slot) { return store(policy.*slot, setting, text); }, setting.slot);
}

Result<> set_budget(RunPolicy& policy, std::string_view word) {
  const std::string_view amount = word.substr(1);
  const bool is_size = Bytes::parse(amount).has_value();
  const bool is_time = Duration::parse(amount).has_value();
  const std::string number = printable(amount.substr(0, amount.find_first_not_of("0123456789.")));
  if (!is_size && !is_time && (number.empty() || number != amount)) {
    return fail("{} is not a budget; write memory like +1GiB or +512MB, and time like +90s or +10m", quote(word));
  }
  if (number == amount || (is_size && is_time && reads_both_ways(amount))) {
    return fail("{0} could be memory or time; write +{1}MiB for memory, or +{1}{2} for time", quote(word), number,
                number == amount ? "s" : "min");
  }
  const Setting& setting = *std::ranges::find(kSettings, is_time ? "deadline" : "memory", &Setting::key);
  return in_context(quote(word), set_from_text(policy, setting, amount));
}

}  // namespace cordon::policy
