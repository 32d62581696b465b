#include "plan/explain.h"

#include <linux/mount.h>

#include <algorithm>

#include "admission/digest.h"
#include "base/path.h"
#include "base/text.h"
#include "harden/cgroup_units.h"
#include "harden/destinations.h"
#include "report/report_json.h"
#include "report/report_text.h"

namespace cordon::plan {
namespace {

// One mount, in the terms that both forms use.
struct MountView {
  std::string destination;
  std::string_view kind;
  std::string source;
  std::string_view requested;  // "none" for Cordon's own addition
  std::string_view effective;
  std::optional<uint64_t> size;
  bool maps_ids = false;
};

struct GuardView {
  std::string path;  // inside the container
  std::string_view effect;
  harden::Clause clause;
};

// What the caller's config asks for, where it sets a limit at all.
struct RequestedLimits {
  std::optional<uint64_t> memory, pids, millicpus;
};

std::string_view access_of(uint64_t attributes) { return (attributes & MOUNT_ATTR_RDONLY) != 0 ? "ro" : "rw"; }

std::vector<MountView> mounts_of(const Plan& plan, const spec::Spec& spec) {
  const harden::FileSystem& file_system = plan->file_system;
  std::map<std::string_view, std::string_view> asked;
  for (const spec::Mount& mount : spec.mounts) asked[mount.destination] = access_of(mount.options.attributes);
  std::vector<MountView> views{{"/", "root", file_system.root_path, spec.root_read_only ? "ro" : "rw", "ro"}};
  for (const harden::Mount& mount : file_system.mounts) {
    MountView& view = views.emplace_back(MountView{harden::destination_of(mount)});
    view.requested = asked.try_emplace(harden::destination_of(mount), "none").first->second;
    view.effective = std::visit([](const auto& each) { return access_of(each.attributes); }, mount);
    if (const auto* bind = std::get_if<harden::Bind>(&mount)) {
      view.kind = "bind";
      view.source = bind->source;
      view.requested = access_of(spec.mounts[bind->mount_index].options.attributes);
      view.maps_ids = bind->id_map.has_value();
      if (bind->is_masked) view.effective = "masked";
    } else if (const auto* tmpfs = std::get_if<harden::Tmpfs>(&mount)) {
      view.kind = "tmpfs";
      view.size = tmpfs->size.count;
    } else {
      view.kind = "scratch";
      view.size = file_system.scratch_size.count;
    }
  }
  return views;
}

std::vector<GuardView> guards_of(const Plan& plan) {
  std::vector<GuardView> views;
  for (const harden::Mount& mount : plan->file_system.mounts) {
    const auto* bind = std::get_if<harden::Bind>(&mount);
    if (bind == nullptr) continue;
    for (const harden::Guard& guard : bind->guards) {
      views.push_back({path::join(bind->destination, guard.path),
                       guard.kind == harden::Guard::Kind::kMask ? "masked" : "read-only", guard.clause});
    }
  }
  return views;
}

std::vector<std::string> pins_of(const Plan& plan) {
  std::vector<std::string> pins;
  for (const harden::Mount& mount : plan->file_system.mounts) {
    const auto* bind = std::get_if<harden::Bind>(&mount);
    if (bind == nullptr) continue;
    for (const std::string& pin : bind->pins) pins.push_back(path::join(bind->destination, pin));
  }
  return pins;
}

uint64_t millicpus_of(uint64_t quota, uint64_t period) {
  return period == 0 ? 0 : static_cast<uint64_t>(std::min<__uint128_t>(__uint128_t{quota} * 1000 / period, INT64_MAX));
}

RequestedLimits requested_limits(const spec::Resources& resources) {
  const auto when_set = [](std::optional<int64_t> value) {
    return value > 0 ? std::optional<uint64_t>(*value) : std::nullopt;
  };
  RequestedLimits limits{when_set(resources.memory_limit), when_set(resources.pids_limit)};
  if (const auto quota = when_set(resources.cpu_quota)) {
    limits.millicpus = millicpus_of(*quota, resources.cpu_period > 0U ? *resources.cpu_period : harden::kDefaultPeriod);
  }
  return limits;
}

// Harden keeps only the deadline that applies, so the request is known from its override or from having been met.
std::string requested_deadline(const Plan& plan) {
  const auto* deadline = std::get_if<harden::Deadline>(&plan->lifetime);
  if (deadline == nullptr) return "none";
  if (deadline->ceiling_origin.empty()) return deadline->after_start.text();
  const auto found = std::ranges::find(plan.overrides(), harden::Clause::kDeadline, &harden::Override::clause);
  return found == plan.overrides().end() ? "none" : found->requested;
}

std::vector<std::string> variable_names(const Plan& plan) {
  std::vector<std::string> names;
  for (std::string_view entry : plan->process.env) names.emplace_back(take_until(entry, '='));
  return names;
}

std::string_view network_of(const Plan& plan) { return plan->uses_host_network() ? "host" : "loopback"; }

report::Limits effective_limits(const Plan& plan) {
  report::Limits limits = limits_of(plan->limits, deadline_of(plan));
  if (plan->is_sampled()) limits.enforcement = report::Enforcement::kWatchdog;
  return limits;
}

void write_mounts(json::Writer& out, const Plan& plan, const spec::Spec& requested) {
  out.begin_array("mounts");
  for (const MountView& mount : mounts_of(plan, requested)) {
    out.begin_object().field("destination", mount.destination).field("kind", mount.kind);
    if (!mount.source.empty()) out.field("source", mount.source);
    out.field("requested", mount.requested).field("effective", mount.effective).field("size_bytes", mount.size);
    out.field("maps_ids", mount.maps_ids).end_object();
  }
  out.end_array().begin_array("guards");
  for (const GuardView& guard : guards_of(plan)) {
    out.begin_object().field("path", guard.path).field("effect", guard.effect);
    out.field("clause", name_of(guard.clause)).end_object();
  }
  out.end_array().field("pinned_folders", pins_of(plan));
  out.field("masked_paths", plan->file_system.masked_paths).field("read_only_paths", plan->file_system.read_only_paths);
}

void show_process(Page& page, const Plan& plan, const spec::Spec& requested) {
  const harden::Process& process = plan->process;
  std::vector<std::string> words;
  for (const std::string& word : process.args) {
    words.push_back(word.empty() || word.find_first_of(" \t\n") != std::string::npos ? quote(word) : word);
  }
  page.heading("Process").table(
      {{"command", plan.is_sandbox() ? "Cordon's own pause" : join(words, " ")},
       {"folder", process.cwd},
       {"user", cordon::format("{}:{}", process.user.uid, process.user.gid)},
       {"environment", join(variable_names(plan), " ")},
       {"workload digest", admission::workload_digest(requested)},
       {"capabilities", "none"},
       {"network", network_of(plan)},
       {"system calls", plan->seccomp ? "Cordon's allow-list and the caller's profile" : "Cordon's allow-list"}});
}

Row compared(const char* name, std::string requested, std::string effective) {
  const Tone tone = requested == effective ? Tone::kPlain : Tone::kWarning;
  return {name, std::move(requested), {std::move(effective), tone}};
}

void show_limits(Page& page, const Plan& plan, const spec::Spec& requested) {
  const RequestedLimits asked = requested_limits(requested.resources);
  const report::Limits limits = effective_limits(plan);
  const report::LimitTexts texts = report::texts_of(limits);
  page.heading("Limits").table(
      {compared("memory", asked.memory ? Bytes{*asked.memory}.text() : "none", texts.memory),
       compared("pids", asked.pids ? std::to_string(*asked.pids) : "none", texts.pids),
       compared("CPUs", asked.millicpus ? report::cpus_text(*asked.millicpus) : "none", texts.cpus),
       compared("deadline", requested_deadline(plan), limits.deadline ? limits.deadline->text() : "none")},
      {"", "REQUESTED", "EFFECTIVE"});
  if (plan->is_sampled())
    page.line({"A watchdog samples memory and pids, and CPU time is not limited.", Tone::kWarning});
}

void show_mounts(Page& page, const Plan& plan, const spec::Spec& requested) {
  std::vector<Row> rows;
  for (const MountView& mount : mounts_of(plan, requested)) {
    Row row = compared(mount.destination.c_str(), std::string(mount.requested), std::string(mount.effective));
    std::string what = mount.source.empty() ? "an empty root" : mount.source;
    if (mount.size)
      what = Bytes{*mount.size}.text() + (mount.kind == "tmpfs" ? " of tmpfs" : " of shared scratch space");
    row.emplace_back(what + (mount.maps_ids ? " (owner mapped to the process's user)" : ""));
    rows.push_back(std::move(row));
  }
  page.heading("Mounts").table(rows, {"", "REQUESTED", "EFFECTIVE", "SOURCE"});
  page.line({"/proc, /dev and /sys are Cordon's own.", Tone::kFaint});
}

void show_guards(Page& page, const Plan& plan) {
  std::vector<Row> rows;
  for (const GuardView& guard : guards_of(plan)) rows.push_back({name_of(guard.clause), guard.effect, guard.path});
  for (const std::string& pin : pins_of(plan)) rows.push_back({"", "cannot move", pin});
  for (const std::string& path : plan->file_system.masked_paths) rows.push_back({"kernel", "masked", path});
  for (const std::string& path : plan->file_system.read_only_paths) rows.push_back({"kernel", "read-only", path});
  page.heading("Guards").table(rows);
}

}  // namespace

report::Limits limits_of(const harden::Limits& limits, std::optional<Duration> deadline) {
  return {limits.memory, limits.pids, millicpus_of(limits.cpu_quota_us, limits.cpu_period_us), deadline};
}

std::optional<Duration> deadline_of(const Plan& plan) {
  const auto* deadline = std::get_if<harden::Deadline>(&plan->lifetime);
  return deadline == nullptr ? std::nullopt : std::optional(deadline->after_start);
}

std::string encode(const Plan& plan, const spec::Spec& requested) {
  const harden::Process& process = plan->process;
  json::Writer out(json::Writer::Layout::kIndented);
  out.begin_object().field("schema_version", kSchemaVersion).field("pod_sandbox", plan.is_sandbox());
  out.field("command", process.args).field("working_dir", process.cwd);
  out.field("uid", process.user.uid).field("gid", process.user.gid).field("environment", variable_names(plan));
  out.field("workload_digest", admission::workload_digest(requested));
  out.field("network", network_of(plan)).field("caller_seccomp", plan->seccomp.has_value());
  const RequestedLimits asked = requested_limits(requested.resources);
  out.begin_object("requested_limits").field("memory_bytes", asked.memory).field("pids", asked.pids);
  out.field("millicpus", asked.millicpus);
  if (const auto deadline = Duration::parse(requested_deadline(plan))) out.field("deadline_ns", deadline->nanoseconds);
  report::write(out.end_object().key("limits"), effective_limits(plan));
  write_mounts(out, plan, requested);
  report::write(out.key("overrides"), plan.overrides());
  return out.end_object().take();
}

void show(Page& page, const Plan& plan, const spec::Spec& requested) {
  show_process(page, plan, requested);
  show_limits(page, plan, requested);
  show_mounts(page, plan, requested);
  show_guards(page, plan);
  report::show(page, plan.overrides());
}

}  // namespace cordon::plan
