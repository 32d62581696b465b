#include <linux/personality.h>
#include <linux/sched.h>

#include "base/path.h"
#include "spec/fields.h"

namespace cordon::spec {
namespace {

constexpr Choice kNamespaces[] = {
    {"pid", CLONE_NEWPID}, {"network", CLONE_NEWNET}, {"mount", CLONE_NEWNS},      {"ipc", CLONE_NEWIPC},
    {"uts", CLONE_NEWUTS}, {"user", CLONE_NEWUSER},   {"cgroup", CLONE_NEWCGROUP}, {"time", CLONE_NEWTIME},
};
constexpr Choice kPropagations[] = {
    {"private"}, {"rprivate"}, {"slave"}, {"rslave"}, {"shared"}, {"rshared"}, {"unbindable"}, {"runbindable"},
};
constexpr Choice kDeviceTypes[] = {{"b"}, {"c"}, {"p"}, {"u"}};
constexpr Choice kPersonalities[] = {{"LINUX", PER_LINUX}, {"LINUX32", PER_LINUX32}};

void read_namespaces(json::Value value, Spec& spec) {
  for (const json::Value entry : value.elements()) {
    const auto kind = static_cast<uint64_t>(choose(entry["type"], kNamespaces));
    if (spec.find_namespace(kind) != nullptr) {
      entry["type"].fail("{} is listed twice", entry["type"].get<std::string_view>());
    }
    const bool is_new = entry["path"].get<std::string_view>().empty();
    spec.namespaces.push_back({.kind = kind, .path = is_new ? "" : read_absolute_path(entry["path"])});
  }
}

std::vector<TimeOffset> read_time_offsets(json::Value value) {
  std::vector<TimeOffset> offsets;
  for (const auto [clock, entry] : value.members()) {
    if (clock != "monotonic" && clock != "boottime") entry.fail("the clocks are monotonic and boottime");
    offsets.push_back({.clock = std::string(clock), .seconds = entry.required()["secs"].get<int64_t>()});
    entry["nanosecs"].read(offsets.back().nanoseconds, 0, 999'999'999);
  }
  return offsets;
}

std::string read_clean_path(json::Value value) { return path::clean(read_absolute_path(value)); }

std::string read_device_path(json::Value device) {
  choose(device["type"], kDeviceTypes);
  for (const char* key : {"major", "minor"}) device[key].check<int64_t>();
  for (const char* key : {"fileMode", "uid", "gid"}) device[key].check<uint32_t>();
  return path::clean(device["path"].as<std::string_view>());
}

Strings read_network_devices(json::Value value) {
  Strings names;
  for (const auto [name, device] : value.members()) {
    device.required()["name"].check<std::string_view>();
    names.emplace_back(name);
  }
  return names;
}

void note_intel_rdt(json::Value value, Strings& unapplied) {
  for (const char* key : {"closID", "l3CacheSchema", "memBwSchema"}) value[key].check<std::string_view>();
  value["schemata"].check<Strings>();
  for (const char* key : {"enableMonitoring", "enableCMT", "enableMBM"}) value[key].check<bool>();
  unapplied.push_back(value.path());
}

void note_memory_policy(json::Value value, Strings& unapplied) {
  value["mode"].required().check<std::string_view>();
  read_cpu_list(value["nodes"]);
  value["flags"].check<Strings>();
  unapplied.push_back(value.path());
}

}  // namespace

void read_linux(json::Value value, Spec& spec) {
  read_namespaces(value["namespaces"], spec);
  spec.uid_mappings = read_id_mappings(value["uidMappings"]);
  spec.gid_mappings = read_id_mappings(value["gidMappings"]);
  spec.time_offsets = read_time_offsets(value["timeOffsets"]);
  spec.device_paths = value["devices"].list(read_device_path);
  spec.network_devices = read_network_devices(value["netDevices"]);
  value["sysctl"].read(spec.sysctls);
  value["cgroupsPath"].read(spec.cgroups_path);
  spec.resources = read_resources(value["resources"]);
  spec.seccomp = read_seccomp(value["seccomp"], spec.unapplied_fields);
  value["rootfsPropagation"].read(spec.root_propagation);
  if (!spec.root_propagation.empty()) choose(value["rootfsPropagation"], kPropagations);
  spec.masked_paths = value["maskedPaths"].list(read_clean_path);
  spec.read_only_paths = value["readonlyPaths"].list(read_clean_path);
  value["mountLabel"].read(spec.mount_label);
  if (const json::Value personality = value["personality"]) {
    spec.personality = choose(personality["domain"], kPersonalities);
    note_unapplied<Strings>(personality["flags"], spec.unapplied_fields);
  }
  if (const json::Value rdt = value["intelRdt"]) note_intel_rdt(rdt, spec.unapplied_fields);
  if (const json::Value policy = value["memoryPolicy"]) note_memory_policy(policy, spec.unapplied_fields);
}

}  // namespace cordon::spec
