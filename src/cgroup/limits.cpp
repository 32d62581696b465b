#include <sys/sysinfo.h>

#include "base/text.h"
#include "cgroup/settings.h"

namespace cordon::cgroup {
namespace {

// The file is absent when the kernel does not count swap.
Result<> excuse_without_swap(Result<> outcome) {
  if (!failed_with(outcome, ENOENT)) return outcome;
  struct sysinfo host {};
  if (::sysinfo(&host) == 0 && host.totalswap == 0) return {};
  return fail("forbid swap: the kernel does not count it; boot with swapaccount=1, or turn swap off");
}

Result<> write_memory_v1(const Files& files, Bytes memory) {
  const auto write_total = [&] {
    return excuse_without_swap(files.write("memory.memsw.limit_in_bytes", memory.count));
  };
  auto written = files.write("memory.limit_in_bytes", memory.count);
  // The limit may never exceed the total with swap, so a rise starts with that.
  if (failed_with(written, EINVAL))
    written = write_total().and_then([&] { return files.write("memory.limit_in_bytes", memory.count); });
  if (failed_with(written, EBUSY)) return fail("set the memory limit to {}: more is in use already", memory.text());
  TRY(std::move(written));
  TRY(write_total());
  // TCP buffers are counted apart, and only once they have a limit.
  if (auto tcp = files.write("memory.kmem.tcp.limit_in_bytes", memory.count); !failed_with(tcp, ENOENT))
    TRY(std::move(tcp));
  return files.write("memory.oom_control", "0");  // a disabled OOM killer is inherited
}

Result<> write_cpu_v1(const Files& files, const harden::Limits& limits) {
  TRY_ASSIGN(const std::string period, files.read("cpu.cfs_period_us"));
  const auto write_quota = [&] { return files.write("cpu.cfs_quota_us", limits.cpu_quota_us); };
  const auto write_period = [&] { return files.write("cpu.cfs_period_us", limits.cpu_period_us); };
  const uint64_t current = parse_integer<uint64_t>(period).value_or(0);
  if (current == limits.cpu_period_us) return write_quota();
  // In the order that keeps the share in between below the parent's.
  return current < limits.cpu_period_us ? write_period().and_then(write_quota) : write_quota().and_then(write_period);
}

std::string cpu_max(const harden::Limits& limits) {
  return cordon::format("{} {}", limits.cpu_quota_us, limits.cpu_period_us);
}

Result<> expect_text(const Files& files, std::string_view name, std::string_view wanted) {
  TRY_ASSIGN(const std::string text, files.read(name));
  if (std::string_view(text).substr(0, text.find('\n')) == wanted) return {};
  return fail("{} is {}, not {}", name, quote(text), wanted);
}

// The kernel rounds memory down to whole pages.
Result<> expect_at_most(const Files& files, std::string_view name, uint64_t most) {
  TRY_ASSIGN(const std::string text, files.read(name));
  if (parse_integer<uint64_t>(text).value_or(UINT64_MAX) <= most) return {};
  return fail("{} is {}, above {}", name, quote(text), most);
}

}  // namespace

Result<> write_limits(const Files& files, const harden::Limits& limits) {
  TRY(files.write("pids.max", limits.pids_max()));
  if (!files.is_v2())
    return write_memory_v1(files, limits.memory).and_then([&] { return write_cpu_v1(files, limits); });
  TRY(excuse_without_swap(files.write("memory.swap.max", "0")));
  TRY(files.write("memory.max", limits.memory.count));
  return files.write("cpu.max", cpu_max(limits));
}

Result<> verify_limits(const Files& files, const harden::Limits& limits) {
  TRY(expect_at_most(files, "pids.max", limits.pids_max()));
  if (files.is_v2()) {
    TRY(expect_at_most(files, "memory.max", limits.memory.count));
    TRY(excuse_without_swap(expect_at_most(files, "memory.swap.max", 0)));
    return expect_text(files, "cpu.max", cpu_max(limits));
  }
  TRY(expect_at_most(files, "memory.limit_in_bytes", limits.memory.count));
  TRY(excuse_without_swap(expect_at_most(files, "memory.memsw.limit_in_bytes", limits.memory.count)));
  TRY(expect_text(files, "memory.oom_control", "oom_kill_disable 0"));
  TRY(expect_text(files, "cpu.cfs_period_us", std::to_string(limits.cpu_period_us)));
  return expect_at_most(files, "cpu.cfs_quota_us", limits.cpu_quota_us);
}

}  // namespace cordon::cgroup
