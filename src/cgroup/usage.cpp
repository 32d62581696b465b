#include "base/text.h"
#include "cgroup/files.h"

namespace cordon::cgroup {
namespace {

using Number = std::optional<uint64_t>;

std::optional<Bytes> as_bytes(Number count) { return count ? std::optional(Bytes{*count}) : std::nullopt; }

std::optional<Duration> as_time(Number count, uint64_t nanoseconds_each) {
  return count ? std::optional(Duration{static_cast<int64_t>(*count * nanoseconds_each)}) : std::nullopt;
}

// Adds up the numbers that follow `label`, one for each device.
Number sum_after(const Result<std::string>& text, std::string_view label) {
  if (!text) return std::nullopt;
  uint64_t sum = 0;
  for (size_t at = text->find(label); at != std::string::npos; at = text->find(label, at + 1)) {
    const std::string_view rest = std::string_view(*text).substr(at + label.size());
    sum += parse_integer<uint64_t>(rest.substr(0, rest.find_first_of(" \n"))).value_or(0);
  }
  return sum;
}

Number read_number(const Files& files, std::string_view name) {
  return parse_integer<uint64_t>(files.read(name).value_or(""));
}

void read_v1(const Files& files, std::string_view cpu, Usage& usage) {
  usage.cpu_time = as_time(read_number(files, "cpuacct.usage"), 1);
  usage.user_time = as_time(read_number(files, "cpuacct.usage_user"), 1);
  usage.system_time = as_time(read_number(files, "cpuacct.usage_sys"), 1);
  usage.throttled_time = as_time(find_counter(cpu, "throttled_time"), 1);
  usage.memory = as_bytes(read_number(files, "memory.usage_in_bytes"));
  usage.peak_memory = as_bytes(read_number(files, "memory.max_usage_in_bytes"));
  usage.oom_kills = find_counter(files.read("memory.oom_control").value_or(""), "oom_kill");
  const auto bytes = files.read("blkio.throttle.io_service_bytes");
  const auto operations = files.read("blkio.throttle.io_serviced");
  usage.read_bytes = as_bytes(sum_after(bytes, " Read "));
  usage.written_bytes = as_bytes(sum_after(bytes, " Write "));
  usage.reads = sum_after(operations, " Read ");
  usage.writes = sum_after(operations, " Write ");
}

void read_v2(const Files& files, std::string_view cpu, Usage& usage) {
  constexpr uint64_t kMicrosecond = 1000;
  usage.cpu_time = as_time(find_counter(cpu, "usage_usec"), kMicrosecond);
  usage.user_time = as_time(find_counter(cpu, "user_usec"), kMicrosecond);
  usage.system_time = as_time(find_counter(cpu, "system_usec"), kMicrosecond);
  usage.throttled_time = as_time(find_counter(cpu, "throttled_usec"), kMicrosecond);
  usage.memory = as_bytes(read_number(files, "memory.current"));
  usage.peak_memory = as_bytes(read_number(files, "memory.peak"));
  usage.oom_kills = find_counter(files.read("memory.events").value_or(""), "oom_kill");
  const auto io = files.read("io.stat");
  usage.read_bytes = as_bytes(sum_after(io, " rbytes="));
  usage.written_bytes = as_bytes(sum_after(io, " wbytes="));
  usage.reads = sum_after(io, " rios=");
  usage.writes = sum_after(io, " wios=");
}

}  // namespace

Result<Usage> Cgroup::usage() const {
  Usage usage;
  if (location_.folders.empty()) return usage;
  const Files files(location_);
  const std::string cpu = files.read("cpu.stat").value_or("");
  usage.periods = find_counter(cpu, "nr_periods");
  usage.throttled_periods = find_counter(cpu, "nr_throttled");
  usage.pids = read_number(files, "pids.current");
  usage.peak_pids = read_number(files, "pids.peak");
  usage.refused_forks = find_counter(files.read("pids.events").value_or(""), "max");
  (files.is_v2() ? read_v2 : read_v1)(files, cpu, usage);
  return usage;
}

}  // namespace cordon::cgroup
