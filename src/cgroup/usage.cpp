#include <algorithm>

#include "base/text.h"
#include "cgroup/files.h"

namespace cordon::cgroup {
namespace {

using Number = std::optional<uint64_t>;
using Read = std::function<std::optional<std::string>(std::string_view name)>;

// The order is part of the run record's format. Those that a kernel may lack come last.
std::vector<std::string_view> totals_in(const Files& files) {
  return split(files.is_v2() ? "cpu.stat pids.events memory.events memory.peak pids.peak"
                             : "cpu.stat pids.events memory.oom_control memory.max_usage_in_bytes cpuacct.usage "
                               "cpuacct.usage_user cpuacct.usage_sys pids.peak",
               ' ');
}

std::optional<std::string> text_of(const Files& files, std::string_view name) {
  auto text = files.read(name);
  return text ? std::optional(std::move(*text)) : std::nullopt;
}

std::optional<Bytes> as_bytes(Number count) { return count ? std::optional(Bytes{*count}) : std::nullopt; }

std::optional<Duration> as_time(Number count, uint64_t nanoseconds_each) {
  return count ? std::optional(Duration{static_cast<int64_t>(*count * nanoseconds_each)}) : std::nullopt;
}

// Adds up the numbers that follow `label`, one for each device.
Number sum_after(const std::optional<std::string>& text, std::string_view label) {
  if (!text) return std::nullopt;
  uint64_t sum = 0;
  for (size_t at = text->find(label); at != std::string::npos; at = text->find(label, at + 1)) {
    const std::string_view rest = std::string_view(*text).substr(at + label.size());
    sum += parse_integer<uint64_t>(rest.substr(0, rest.find_first_of(" \n"))).value_or(0);
  }
  return sum;
}

Number read_number(const Read& read, std::string_view name) { return parse_integer<uint64_t>(read(name).value_or("")); }

void read_v1(const Read& read, std::string_view cpu, Usage& usage) {
  usage.cpu_time = as_time(read_number(read, "cpuacct.usage"), 1);
  usage.user_time = as_time(read_number(read, "cpuacct.usage_user"), 1);
  usage.system_time = as_time(read_number(read, "cpuacct.usage_sys"), 1);
  usage.throttled_time = as_time(find_counter(cpu, "throttled_time"), 1);
  usage.memory = as_bytes(read_number(read, "memory.usage_in_bytes"));
  usage.peak_memory = as_bytes(read_number(read, "memory.max_usage_in_bytes"));
  usage.oom_kills = find_counter(read("memory.oom_control").value_or(""), "oom_kill");
  const auto bytes = read("blkio.throttle.io_service_bytes");
  const auto operations = read("blkio.throttle.io_serviced");
  usage.read_bytes = as_bytes(sum_after(bytes, " Read "));
  usage.written_bytes = as_bytes(sum_after(bytes, " Write "));
  usage.reads = sum_after(operations, " Read ");
  usage.writes = sum_after(operations, " Write ");
}

void read_v2(const Read& read, std::string_view cpu, Usage& usage) {
  constexpr uint64_t kMicrosecond = 1000;
  usage.cpu_time = as_time(find_counter(cpu, "usage_usec"), kMicrosecond);
  usage.user_time = as_time(find_counter(cpu, "user_usec"), kMicrosecond);
  usage.system_time = as_time(find_counter(cpu, "system_usec"), kMicrosecond);
  usage.throttled_time = as_time(find_counter(cpu, "throttled_usec"), kMicrosecond);
  usage.memory = as_bytes(read_number(read, "memory.current"));
  usage.peak_memory = as_bytes(read_number(read, "memory.peak"));
  usage.oom_kills = find_counter(read("memory.events").value_or(""), "oom_kill");
  const auto io = read("io.stat");
  usage.read_bytes = as_bytes(sum_after(io, " rbytes="));
  usage.written_bytes = as_bytes(sum_after(io, " wbytes="));
  usage.reads = sum_after(io, " rios=");
  usage.writes = sum_after(io, " wios=");
}

Usage read_usage(bool is_v2, const Read& read) {
  Usage usage;
  const std::string cpu = read("cpu.stat").value_or("");
  usage.periods = find_counter(cpu, "nr_periods");
  usage.throttled_periods = find_counter(cpu, "nr_throttled");
  usage.pids = read_number(read, "pids.current");
  usage.peak_pids = read_number(read, "pids.peak");
  usage.refused_forks = find_counter(read("pids.events").value_or(""), "max");
  (is_v2 ? read_v2 : read_v1)(read, cpu, usage);
  return usage;
}

}  // namespace

Result<Usage> Cgroup::usage() const {
  if (location_.folders.empty()) return Usage{};
  const Files files(location_);
  return read_usage(files.is_v2(), [&](std::string_view name) { return text_of(files, name); });
}

Usage Cgroup::totals(const std::function<std::vector<std::string>()>& copies) const {
  if (location_.folders.empty()) return {};
  const Files files(location_);
  const std::vector<std::string_view> names = totals_in(files);
  const bool is_ours = this->is_ours().value_or(false);
  const std::vector<std::string> copied = needs_adoption() ? copies() : std::vector<std::string>();
  return read_usage(files.is_v2(), [&](std::string_view name) -> std::optional<std::string> {
    const size_t slot = std::ranges::find(names, name) - names.begin();
    if (slot == names.size()) return std::nullopt;
    if (auto text = is_ours ? text_of(files, name) : std::nullopt) return text;
    return slot < copied.size() ? std::optional(copied[slot]) : std::nullopt;
  });
}

std::vector<sys::Fd> Cgroup::open_totals() const {
  std::vector<sys::Fd> opened;
  if (!needs_adoption()) return opened;
  const Files files(location_);
  for (const std::string_view name : totals_in(files)) {
    auto file = files.open(name, O_RDONLY);
    if (!file) break;
    opened.push_back(std::move(*file));
  }
  return opened;
}

}  // namespace cordon::cgroup
