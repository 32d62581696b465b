#include <sched.h>
#include <sys/resource.h>

#include <algorithm>

#include "spec/fields.h"

namespace cordon::spec {
namespace {

constexpr Choice kRlimits[] = {
    {"RLIMIT_AS", RLIMIT_AS},           {"RLIMIT_CORE", RLIMIT_CORE},         {"RLIMIT_CPU", RLIMIT_CPU},
    {"RLIMIT_DATA", RLIMIT_DATA},       {"RLIMIT_FSIZE", RLIMIT_FSIZE},       {"RLIMIT_LOCKS", RLIMIT_LOCKS},
    {"RLIMIT_MEMLOCK", RLIMIT_MEMLOCK}, {"RLIMIT_MSGQUEUE", RLIMIT_MSGQUEUE}, {"RLIMIT_NICE", RLIMIT_NICE},
    {"RLIMIT_NOFILE", RLIMIT_NOFILE},   {"RLIMIT_NPROC", RLIMIT_NPROC},       {"RLIMIT_RSS", RLIMIT_RSS},
    {"RLIMIT_RTPRIO", RLIMIT_RTPRIO},   {"RLIMIT_RTTIME", RLIMIT_RTTIME},     {"RLIMIT_SIGPENDING", RLIMIT_SIGPENDING},
    {"RLIMIT_STACK", RLIMIT_STACK},
};

constexpr Choice kPolicies[] = {
    {"SCHED_OTHER", SCHED_OTHER},       {"SCHED_FIFO", SCHED_FIFO}, {"SCHED_RR", SCHED_RR},
    {"SCHED_BATCH", SCHED_BATCH},       {"SCHED_ISO", SCHED_ISO},   {"SCHED_IDLE", SCHED_IDLE},
    {"SCHED_DEADLINE", SCHED_DEADLINE},
};

constexpr Choice kIoClasses[] = {
    choice("IOPRIO_CLASS_RT", IoPriority::Class::kRealTime),
    choice("IOPRIO_CLASS_BE", IoPriority::Class::kBestEffort),
    choice("IOPRIO_CLASS_IDLE", IoPriority::Class::kIdle),
};

User read_user(json::Value value) {
  User user{
      .uid = read_id(value["uid"]), .gid = read_id(value["gid"]), .groups = value["additionalGids"].list(read_id)};
  value["umask"].read(user.umask, 0U, 0777U);
  return user;
}

Strings read_capabilities(json::Value value) {
  std::vector<std::string_view> names;
  for (const char* set : {"bounding", "effective", "inheritable", "permitted", "ambient"}) {
    for (const json::Value name : value[set].elements()) names.push_back(name.as<std::string_view>());
  }
  std::ranges::sort(names);
  return {names.begin(), std::unique(names.begin(), names.end())};
}

std::vector<Rlimit> read_rlimits(json::Value value) {
  std::vector<Rlimit> limits;
  for (const json::Value entry : value.elements()) {
    Rlimit limit{.name = entry["type"].as<std::string>(),
                 .resource = choose(entry["type"], kRlimits),
                 .soft = entry["soft"].as<uint64_t>(),
                 .hard = entry["hard"].as<uint64_t>()};
    if (limit.soft > limit.hard) entry["soft"].fail("{} is above the hard limit of {}", limit.soft, limit.hard);
    if (std::ranges::count(limits, limit.resource, &Rlimit::resource) != 0) {
      entry["type"].fail("{} is listed twice", limit.name);
    }
    limits.push_back(std::move(limit));
  }
  return limits;
}

Scheduler read_scheduler(json::Value value, Strings& unapplied) {
  Scheduler scheduler{.policy = static_cast<uint32_t>(choose(value["policy"], kPolicies))};
  value["nice"].read(scheduler.nice, -20, 19);
  note_unapplied<int32_t>(value["priority"], unapplied);
  note_unapplied<Strings>(value["flags"], unapplied);
  for (const char* key : {"runtime", "deadline", "period"}) note_unapplied<uint64_t>(value[key], unapplied);
  return scheduler;
}

IoPriority read_io_priority(json::Value value) {
  IoPriority priority{.io_class = static_cast<IoPriority::Class>(choose(value["class"], kIoClasses))};
  value["priority"].required().read(priority.level, 0, 7);
  return priority;
}

}  // namespace

Process read_process(json::Value value) {
  Process process;
  value["args"].required().read(process.args);
  if (process.args.empty()) value["args"].fail("is empty; name the program to run");
  process.env = value["env"].list(read_variable);
  process.cwd = read_absolute_path(value["cwd"]);
  if (const json::Value user = value["user"]) process.user = read_user(user);
  value["terminal"].read(process.terminal);
  if (const json::Value size = value["consoleSize"]; size && process.terminal) {
    process.console_size = {.rows = size["height"].as<uint16_t>(), .columns = size["width"].as<uint16_t>()};
  }
  process.capabilities = read_capabilities(value["capabilities"]);
  value["noNewPrivileges"].read(process.no_new_privileges);
  process.rlimits = read_rlimits(value["rlimits"]);
  value["oomScoreAdj"].read(process.oom_score_adjustment, -1000, 1000);
  if (const json::Value scheduler = value["scheduler"]) {
    process.scheduler = read_scheduler(scheduler, process.unapplied_fields);
  }
  if (const json::Value priority = value["ioPriority"]) process.io_priority = read_io_priority(priority);
  const json::Value affinity = value["execCPUAffinity"];
  if (!read_cpu_list(affinity["initial"]).empty()) process.unapplied_fields.push_back(affinity["initial"].path());
  process.exec_cpus = read_cpu_list(affinity["final"]);
  value["apparmorProfile"].read(process.apparmor_profile);
  value["selinuxLabel"].read(process.selinux_label);
  return process;
}

}  // namespace cordon::spec
