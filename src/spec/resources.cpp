#include <algorithm>

#include "spec/fields.h"

namespace cordon::spec {
namespace {

bool is_standard_device(int64_t major, int64_t minor) {
  constexpr int64_t kPseudoTerminals = 136;
  if (major == 1) return minor == 3 || minor == 5 || (minor >= 7 && minor <= 9);  // null, zero, full, the random two
  if (major == 5) return minor >= 0 && minor <= 2;                                // tty, console, ptmx
  return major == kPseudoTerminals;
}

bool allows_other_device(json::Value rule) {
  const bool allow = rule["allow"].as<bool>();
  const auto type = rule["type"].get<std::string_view>();
  const int64_t major = rule["major"].get<std::optional<int64_t>>().value_or(-1);
  const int64_t minor = rule["minor"].get<std::optional<int64_t>>().value_or(-1);
  const auto access = rule["access"].get<std::string_view>();
  if (!type.empty() && type != "a" && type != "b" && type != "c") rule["type"].fail_expecting("a, b or c");
  if (access.find_first_not_of("rwm") != std::string_view::npos) rule["access"].fail_expecting("letters from rwm");
  return allow && (type != "c" || !is_standard_device(major, minor));
}

void read_memory(json::Value memory, Resources& resources) {
  memory["limit"].read(resources.memory_limit);
  memory["reservation"].read(resources.memory_reservation);
  memory["swap"].read(resources.memory_and_swap);
  memory["swappiness"].read(resources.swappiness);
  memory["disableOOMKiller"].read(resources.disable_oom_killer);
  note_unapplied<int64_t>(memory["kernel"], resources.unapplied_fields);
  note_unapplied<int64_t>(memory["kernelTCP"], resources.unapplied_fields);
  note_unapplied<bool>(memory["checkBeforeUpdate"], resources.unapplied_fields);
  memory["useHierarchy"].check<bool>();  // the kernel always does
}

std::string read_cpu_list_text(json::Value value) {
  return read_cpu_list(value).empty() ? "" : value.get<std::string>();
}

void read_cpu(json::Value cpu, Resources& resources) {
  cpu["shares"].read(resources.cpu_shares);
  cpu["quota"].read(resources.cpu_quota);
  cpu["burst"].read(resources.cpu_burst);
  cpu["period"].read(resources.cpu_period);
  cpu["realtimeRuntime"].read(resources.cpu_realtime_runtime);
  note_unapplied<uint64_t>(cpu["realtimePeriod"], resources.unapplied_fields);
  cpu["idle"].read(resources.cpu_idle);
  resources.cpus = read_cpu_list_text(cpu["cpus"]);
  resources.memory_nodes = read_cpu_list_text(cpu["mems"]);
}

BlockIo::Device read_block_device(json::Value entry) {
  BlockIo::Device device;
  entry["major"].required().read(device.major, 0);
  entry["minor"].required().read(device.minor, 0);
  return device;
}

BlockIo::Device read_throttle(json::Value entry) {
  BlockIo::Device device = read_block_device(entry);
  device.value = entry["rate"].as<uint64_t>();
  return device;
}

BlockIo read_block_io(json::Value value, Strings& unapplied) {
  BlockIo io;
  value["weight"].read(io.weight);
  note_unapplied<uint16_t>(value["leafWeight"], unapplied);
  std::optional<json::Value> first_leaf_weight;
  for (const json::Value entry : value["weightDevice"].elements()) {
    BlockIo::Device device = read_block_device(entry);
    device.value = entry["weight"].get<uint16_t>();
    if (device.value != 0) io.device_weights.push_back(device);
    if (entry["leafWeight"].get<uint16_t>() != 0 && !first_leaf_weight) first_leaf_weight = entry["leafWeight"];
  }
  if (first_leaf_weight) unapplied.push_back(first_leaf_weight->path());
  io.read_bytes = value["throttleReadBpsDevice"].list(read_throttle);
  io.write_bytes = value["throttleWriteBpsDevice"].list(read_throttle);
  io.read_operations = value["throttleReadIOPSDevice"].list(read_throttle);
  io.write_operations = value["throttleWriteIOPSDevice"].list(read_throttle);
  return io;
}

HugePageLimit read_huge_page_limit(json::Value entry) {
  const auto size = entry["pageSize"].as<std::string>();
  const size_t digits = std::min(size.find_first_not_of("0123456789"), size.size());
  const std::string unit = size.substr(digits);
  if (digits == 0 || (unit != "KB" && unit != "MB" && unit != "GB")) {
    entry["pageSize"].fail_expecting("a size like 64KB, 2MB or 1GB");
  }
  return {.page_size = size, .limit = entry["limit"].as<uint64_t>()};
}

void note_network(json::Value network, Strings& unapplied) {
  const auto class_id = network["classID"].get<uint32_t>();
  for (const json::Value entry : network["priorities"].elements()) {
    entry["name"].required().check<std::string_view>();
    entry["priority"].required().check<uint32_t>();
  }
  if (class_id != 0 || !network["priorities"].elements().empty()) unapplied.push_back(network.path());
}

void note_rdma(json::Value rdma, Strings& unapplied) {
  for (const auto [name, limits] : rdma.members()) {
    limits.required()["hcaHandles"].check<uint32_t>();
    limits["hcaObjects"].check<uint32_t>();
  }
  if (!rdma.members().empty()) unapplied.push_back(rdma.path());
}

}  // namespace

Resources read_resources(json::Value value) {
  Resources resources;
  for (const json::Value rule : value["devices"].elements())
    resources.allows_other_devices |= allows_other_device(rule);
  read_memory(value["memory"], resources);
  read_cpu(value["cpu"], resources);
  value["pids"]["limit"].read(resources.pids_limit);
  resources.block_io = read_block_io(value["blockIO"], resources.unapplied_fields);
  resources.huge_pages = value["hugepageLimits"].list(read_huge_page_limit);
  note_network(value["network"], resources.unapplied_fields);
  note_rdma(value["rdma"], resources.unapplied_fields);
  value["unified"].read(resources.unified);
  return resources;
}

}  // namespace cordon::spec
