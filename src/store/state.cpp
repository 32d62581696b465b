#include "store/state.h"

#include <algorithm>

#include "json/reader.h"
#include "json/writer.h"

namespace cordon::store {
namespace {

constexpr int kVersion = 1;

// The stored format. Each list of fields serves both directions, so the two cannot drift apart.
template <class T, class Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

void fields(Is<cgroup::Location::Folder> auto& folder, auto field) {
  field("controllers", folder.controllers);
  field("path", folder.path);
}

void fields(Is<cgroup::Location> auto& location, auto field) {
  field("folders", location.folders);
  field("scope", location.scope);
  field("slice", location.slice);
  field("userBus", location.user_bus);
  field("ownsParent", location.owns_parent);
  field("owner", location.owner);
}

void fields(Is<spec::BlockIo::Device> auto& device, auto field) {
  field("major", device.major);
  field("minor", device.minor);
  field("value", device.value);
}

void fields(Is<spec::HugePageLimit> auto& pages, auto field) {
  field("pageSize", pages.page_size);
  field("limit", pages.limit);
}

void fields(Is<spec::Resources> auto& tuning, auto field) {
  field("memoryLimit", tuning.memory_limit);
  field("memoryReservation", tuning.memory_reservation);
  field("memoryAndSwap", tuning.memory_and_swap);
  field("swappiness", tuning.swappiness);
  field("cpuQuota", tuning.cpu_quota);
  field("cpuIdle", tuning.cpu_idle);
  field("cpuPeriod", tuning.cpu_period);
  field("cpuShares", tuning.cpu_shares);
  field("cpuBurst", tuning.cpu_burst);
  field("cpus", tuning.cpus);
  field("memoryNodes", tuning.memory_nodes);
  field("pidsLimit", tuning.pids_limit);
  field("ioWeight", tuning.block_io.weight);
  field("deviceWeights", tuning.block_io.device_weights);
  field("readBytes", tuning.block_io.read_bytes);
  field("writeBytes", tuning.block_io.write_bytes);
  field("readOperations", tuning.block_io.read_operations);
  field("writeOperations", tuning.block_io.write_operations);
  field("hugePages", tuning.huge_pages);
  field("unified", tuning.unified);
}

void fields(Is<harden::Limits> auto& limits, auto field) {
  field("memory", limits.memory.count);
  field("pids", limits.pids);
  field("cpuQuota", limits.cpu_quota_us);
  field("cpuPeriod", limits.cpu_period_us);
  field("memoryCeilingOrigin", limits.memory_ceiling_origin);
  field("tuning", limits.tuning);
}

void fields(Is<harden::Override> auto& entry, auto field) {
  field("clause", entry.clause);
  field("field", entry.field);
  field("requested", entry.requested);
  field("effective", entry.effective);
  field("reason", entry.reason);
}

void fields(Is<harden::ExecDefaults> auto& defaults, auto field) {
  field("uid", defaults.uid);
  field("requestedHome", defaults.requested_home);
  field("home", defaults.home);
  field("oomScoreAdj", defaults.oom_score_adjustment);
  field("personality", defaults.personality);
  field("apparmorProfile", defaults.apparmor_profile);
  field("selinuxLabel", defaults.selinux_label);
}

void fields(Is<spec::Hook> auto& hook, auto field) {
  field("path", hook.path);
  field("args", hook.args);
  field("env", hook.env);
  field("timeout", hook.timeout_seconds);
}

void fields(Is<report::Workspace> auto& workspace, auto field) {
  field("source", workspace.source);
  field("destination", workspace.destination);
  field("repositories", workspace.repositories);
  field("missingTargets", workspace.missing_targets);
  field("skipped", workspace.skipped);
}

void fields(Is<Origin> auto& origin, auto field) {
  field("program", origin.program);
  field("deadline", origin.deadline_ns);
  field("grace", origin.grace_ns);
  field("workspaces", origin.workspaces);
  field("history", origin.history);
  field("keeper", origin.keeper);
  field("createdAt", origin.created_at);
  field("pidNamespace", origin.pid_namespace);
  field("pidFile", origin.pid_file);
}

void fields(Is<admission::Seal> auto& seal, auto field) {
  field("grant", seal.contract.grant);
  field("revision", seal.contract.revision);
  field("epoch", seal.contract.epoch);
  field("caller", seal.caller);
  field("workload", seal.workload);
  field("ceilings", seal.ceilings);
}

void fields(Is<State> auto& state, auto field) {
  field("ociVersion", state.oci_version);
  field("bundle", state.bundle);
  field("rootfs", state.rootfs);
  field("annotations", state.annotations);
  field("created", state.created);
  field("bootId", state.boot_id);
  field("owner", state.owner);
  field("hostPolicy", state.host_policy);
  field("sandbox", state.is_sandbox);
  field("cgroup", state.cgroup);
  field("limits", state.limits);
  field("overrides", state.overrides);
  field("execDefaults", state.exec_defaults);
  field("filter", state.filter);
  field("poststart", state.poststart);
  field("poststop", state.poststop);
  field("origin", state.origin);
  field("seal", state.seal);
  field("refusal", state.refusal);
}

// What is empty or absent is left out. Everything else is required.
struct Encoder {
  json::Writer& out;

  template <class T>
  void operator()(std::string_view name, const T& member) const {
    if constexpr (requires { member.empty(); }) {
      if (member.empty()) return;
    }
    out.key(name);
    put(member);
  }
  template <class T>
  void operator()(std::string_view name, const std::optional<T>& member) const {
    if (!member) return;
    out.key(name);
    put(*member);
  }

  void put(harden::Clause clause) const { out.value(name_of(clause)); }
  template <class T>
  void put(const std::vector<T>& items) const {
    out.begin_array();
    for (const T& item : items) put(item);
    out.end_array();
  }
  template <class T>
  void put(const T& value) const {
    if constexpr (std::is_aggregate_v<T>) {
      out.begin_object();
      fields(value, *this);
      out.end_object();
    } else {
      out.value(value);
    }
  }
};

struct Decoder {
  json::Value object;

  template <class T>
  void operator()(std::string_view name, T& member) const {
    constexpr bool kRequired = std::is_scalar_v<T> || (std::is_aggregate_v<T> && !std::same_as<T, Origin>);
    take(kRequired ? object[name].required() : object[name], member);
  }

  static void take(json::Value value, harden::Clause& clause) {
    const auto* found = std::ranges::find(harden::kClauseNames, value.get<std::string_view>());
    if (found == harden::kClauseNames.end()) return value.fail_expecting("the name of a clause");
    clause = static_cast<harden::Clause>(found - harden::kClauseNames.begin());
  }
  template <class T>
  static void take(json::Value value, std::vector<T>& items) {
    for (const json::Value element : value.elements()) take(element, items.emplace_back());
  }
  template <class T>
  static void take(json::Value value, std::optional<T>& out) {
    if (value) take(value, out.emplace());
  }
  template <class T>
  static void take(json::Value value, T& out) {
    if constexpr (std::is_aggregate_v<T>) {
      fields(out, Decoder{value});
    } else {
      value.read(out);
    }
  }
};

}  // namespace

std::string encode_state(const State& state) {
  json::Writer out;
  out.begin_object().field("version", kVersion);
  fields(state, Encoder{out});
  return out.end_object().take();
}

Result<State> decode_state(std::string_view text) {
  return json::read(text, json::Mode::kStored, [](json::Value root) {
    const json::Value version = root["version"];
    if (const int number = version.as<int>(); number != kVersion) {
      version.fail("this Cordon reads {}, not {}; use the release that made the container", kVersion, number);
    }
    State state;
    fields(state, Decoder{root});
    return state;
  });
}

}  // namespace cordon::store
