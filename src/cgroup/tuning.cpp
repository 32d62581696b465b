#include <algorithm>

#include "base/path.h"
#include "cgroup/settings.h"

namespace cordon::cgroup {
namespace {

struct Throttle {
  std::vector<spec::BlockIo::Device> spec::BlockIo::*devices;
  std::string_view v1_file;
  std::string_view v2_key;
};

constexpr Throttle kThrottles[] = {
    {&spec::BlockIo::read_bytes, "blkio.throttle.read_bps_device", "rbps"},
    {&spec::BlockIo::write_bytes, "blkio.throttle.write_bps_device", "wbps"},
    {&spec::BlockIo::read_operations, "blkio.throttle.read_iops_device", "riops"},
    {&spec::BlockIo::write_operations, "blkio.throttle.write_iops_device", "wiops"},
};

// On v2, controllers beyond the three that every container has are enabled on first use.
Result<> set(const Files& files, std::string_view name, std::string_view value) {
  auto written = files.write(name, value);
  if (!failed_with(written, ENOENT) || !files.is_v2()) return written;
  const std::string_view controller = name.substr(0, name.find('.'));
  TRY(enable_controllers(std::string(path::parent(files.folder_of(controller))), controller));
  return files.write(name, value);
}

// An idle cgroup has the least weight, and the kernel refuses any other.
Result<> excuse_when_idle(const Files& files, const Result<>& weighted) {
  return failed_with(weighted, EINVAL) && files.read("cpu.idle") == "1" ? Result<>() : weighted;
}

// Ahead of the weight, which the end of idling resets.
Result<> write_idle(const Files& files, const spec::Resources& tuning) {
  if (const auto entry = tuning.unified.find("cpu.idle"); entry != tuning.unified.end() && files.is_v2())
    return files.write("cpu.idle", entry->second);
  if (!tuning.cpu_idle) return {};
  auto written = files.write("cpu.idle", std::to_string(*tuning.cpu_idle));
  return failed_with(written, ENOENT) && *tuning.cpu_idle == 0 ? Result<>() : written;  // before Linux 5.15
}

Result<> write_cpu(const Files& files, const spec::Resources& tuning) {
  TRY(write_idle(files, tuning));
  if (tuning.cpu_shares) {
    // In proportion, so that the default of 1024 is the default of 100.
    const uint64_t weight = std::clamp<uint64_t>(*tuning.cpu_shares * 100 / 1024, 1, 10'000);
    TRY(excuse_when_idle(
        files, files.is_v2() ? files.write("cpu.weight", weight) : files.write("cpu.shares", *tuning.cpu_shares)));
  }
  if (!tuning.cpus.empty()) TRY(set(files, "cpuset.cpus", tuning.cpus));
  if (!tuning.memory_nodes.empty()) TRY(set(files, "cpuset.mems", tuning.memory_nodes));
  return {};
}

// `device` is "8:0 ", or empty for the default. Which file there is depends on the kernel's I/O schedulers.
Result<> write_io_weight(const Files& files, const std::string& device, uint64_t weight) {
  const std::string suffix = device.empty() || files.is_v2() ? "" : "_device";
  auto written =
      set(files, (files.is_v2() ? "io.bfq.weight" : "blkio.bfq.weight") + suffix, device + std::to_string(weight));
  if (!failed_with(written, ENOENT)) return written;
  return files.write((files.is_v2() ? "io.weight" : "blkio.weight") + suffix, device + std::to_string(weight));
}

Result<> write_io(const Files& files, const spec::BlockIo& io) {
  const auto name = [](const spec::BlockIo::Device& device) {
    return cordon::format("{}:{} ", device.major, device.minor);
  };
  if (io.weight.value_or(0) != 0) TRY(write_io_weight(files, "", *io.weight));
  for (const auto& device : io.device_weights) {
    if (device.value != 0) TRY(write_io_weight(files, name(device), device.value));
  }
  for (const auto& [devices, v1_file, v2_key] : kThrottles) {
    for (const auto& device : io.*devices) {
      const std::string rate = device.value == 0 && files.is_v2() ? "max" : std::to_string(device.value);
      TRY(files.is_v2() ? set(files, "io.max", cordon::format("{}{}={}", name(device), v2_key, rate))
                        : files.write(v1_file, name(device) + rate));
    }
  }
  return {};
}

Result<> write_huge_pages(const Files& files, const spec::HugePageLimit& pages) {
  const auto write = [&](std::string_view kind) {
    return set(files,
               cordon::format("hugetlb.{}.{}{}", pages.page_size, kind, files.is_v2() ? "max" : "limit_in_bytes"),
               std::to_string(pages.limit));
  };
  TRY(write(""));
  auto reserved = write("rsvd.");
  return failed_with(reserved, ENOENT) ? Result<>() : reserved;
}

Result<> write_all_tuning(const Files& files, const spec::Resources& tuning) {
  if (tuning.memory_reservation) {
    TRY(files.write(files.is_v2() ? "memory.low" : "memory.soft_limit_in_bytes", *tuning.memory_reservation));
  }
  TRY(write_cpu(files, tuning));
  TRY(write_io(files, tuning.block_io));
  for (const spec::HugePageLimit& pages : tuning.huge_pages) TRY(write_huge_pages(files, pages));
  for (const auto& [key, value] : tuning.unified) {
    if (!files.is_v2()) return fail("unified.{} needs cgroup v2", key);
    if (key == "cpu.idle") continue;
    TRY(key == "cpu.weight" ? excuse_when_idle(files, set(files, key, value)) : set(files, key, value));
  }
  return {};
}

}  // namespace

Result<> write_tuning(const Files& files, const spec::Resources& tuning) {
  return in_context("linux.resources", write_all_tuning(files, tuning));
}

}  // namespace cordon::cgroup
