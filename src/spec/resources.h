#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace cordon::spec {

struct BlockIo {
  struct Device {
    int64_t major = 0;
    int64_t minor = 0;
    uint64_t value = 0;
  };
  std::optional<uint16_t> weight;
  std::vector<Device> device_weights, read_bytes, write_bytes, read_operations, write_operations;
};

struct HugePageLimit {
  std::string page_size;  // checked to be digits then KB, MB or GB, as it becomes part of a file name
  uint64_t limit = 0;
};

// linux.resources, with the numbers as they were written: 0 and -1 included.
struct Resources {
  std::optional<int64_t> memory_limit, memory_reservation, memory_and_swap;
  std::optional<uint64_t> swappiness;
  bool disable_oom_killer = false;

  std::optional<int64_t> cpu_quota, cpu_realtime_runtime, cpu_idle;
  std::optional<uint64_t> cpu_period, cpu_shares, cpu_burst;
  std::string cpus, memory_nodes;

  std::optional<int64_t> pids_limit;
  BlockIo block_io;
  std::vector<HugePageLimit> huge_pages;
  std::map<std::string, std::string> unified;
  bool allows_other_devices = false;          // a rule allows more than the standard pseudo-devices
  std::vector<std::string> unapplied_fields;  // for `update`; those of a whole config are in Spec
};

}  // namespace cordon::spec
