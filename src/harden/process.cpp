#include <linux/sched.h>

#include <algorithm>

#include "base/path.h"
#include "base/text.h"
#include "harden/environment.h"
#include "harden/rules.h"

namespace cordon::harden {
namespace {

constexpr spec::IoPriority kDefaultIoPriority{spec::IoPriority::Class::kBestEffort, 4};

void record_privileges(const spec::Process& requested, Overrides& overrides) {
  if (!requested.capabilities.empty()) {
    overrides.push_back({Clause::kCapabilities, "process.capabilities", join(requested.capabilities, ","), "none",
                         "a container holds no capability"});
  }
  if (!requested.no_new_privileges) {
    overrides.push_back(
        {Clause::kCapabilities, "process.noNewPrivileges", "false", "true", "no program may gain privileges"});
  }
}

bool grants_priority(int resource) { return resource == RLIMIT_RTPRIO || resource == RLIMIT_NICE; }

std::vector<spec::Rlimit> harden_rlimits(const std::vector<spec::Rlimit>& requested, const ProcessFacts& facts,
                                         Overrides& overrides) {
  std::vector<spec::Rlimit> rlimits{{"RLIMIT_RTPRIO", RLIMIT_RTPRIO, 0, 0}, {"RLIMIT_NICE", RLIMIT_NICE, 0, 0}};
  for (spec::Rlimit rlimit : requested) {
    const bool is_priority = grants_priority(rlimit.resource);
    const uint64_t possible = facts.may_raise_rlimits ? RLIM_INFINITY : facts.hard_rlimits.at(rlimit.resource);
    const uint64_t most = is_priority ? 0 : possible;
    if (rlimit.hard > most) {
      overrides.push_back({Clause::kLimits, "process.rlimits." + rlimit.name, std::to_string(rlimit.hard),
                           std::to_string(most),
                           is_priority ? "no raised priority" : "the runtime may not raise its own hard limit"});
      rlimit.hard = most;
      rlimit.soft = std::min(rlimit.soft, most);
    }
    if (!is_priority) rlimits.push_back(std::move(rlimit));
  }
  return rlimits;
}

int harden_oom_score(std::optional<int> requested, const ProcessFacts& facts, Overrides& overrides) {
  const int inherited = std::max(facts.oom_score_adjustment, 0);
  const int least = facts.may_raise_rlimits ? 0 : inherited;  // one capability governs both
  if (requested && *requested < least) {
    overrides.push_back({Clause::kLimits, "process.oomScoreAdj", std::to_string(*requested), std::to_string(least),
                         "no immunity from the OOM killer"});
  }
  return std::max(requested.value_or(inherited), least);
}

spec::Scheduler harden_scheduler(const std::optional<spec::Scheduler>& requested, const ProcessFacts& facts,
                                 Overrides& overrides) {
  constexpr int kNicest = 19;
  spec::Scheduler scheduler = requested.value_or(spec::Scheduler{});
  if (!requested && facts.scheduling_policy == SCHED_BATCH) scheduler.policy = SCHED_BATCH;
  // To leave it would raise the priority, which takes a privilege.
  if (facts.scheduling_policy == SCHED_IDLE && scheduler.policy != SCHED_IDLE) {
    if (requested) {
      overrides.push_back({Clause::kLimits, "process.scheduler.policy", std::to_string(scheduler.policy), "SCHED_IDLE",
                           "no raised priority"});
    }
    scheduler.policy = SCHED_IDLE;
  }
  if (scheduler.policy != SCHED_NORMAL && scheduler.policy != SCHED_BATCH && scheduler.policy != SCHED_IDLE) {
    overrides.push_back({Clause::kLimits, "process.scheduler.policy", std::to_string(scheduler.policy), "SCHED_OTHER",
                         "no real-time scheduling"});
    scheduler.policy = SCHED_NORMAL;
  }
  scheduler.nice = std::clamp(std::max(scheduler.nice, facts.nice), 0, kNicest);
  if (requested && requested->nice < scheduler.nice) {
    overrides.push_back({Clause::kLimits, "process.scheduler.nice", std::to_string(requested->nice),
                         std::to_string(scheduler.nice), "no raised priority"});
  }
  return scheduler;
}

spec::IoPriority harden_io_priority(const std::optional<spec::IoPriority>& requested, const ProcessFacts& facts,
                                    Overrides& overrides) {
  using Class = spec::IoPriority::Class;
  const spec::IoPriority priority = requested.value_or(facts.io_priority.value_or(kDefaultIoPriority));
  if (priority.io_class == Class::kIdle) return priority;
  if (priority.io_class == Class::kBestEffort && priority.level >= kDefaultIoPriority.level) return priority;
  if (!requested) return kDefaultIoPriority;
  const char* class_name = priority.io_class == Class::kRealTime ? "real-time" : "best-effort";
  overrides.push_back({Clause::kLimits, "process.ioPriority", cordon::format("{} {}", class_name, priority.level),
                       "best-effort 4", "no raised priority"});
  return kDefaultIoPriority;
}

// The guardian is pid 1, and tini warns when it is neither that nor a subreaper.
bool runs_tini(const std::vector<std::string>& args) {
  if (args.empty()) return false;
  const std::string_view name = path::name(args.front());
  return name == "docker-init" || name == "tini" || name == "tini-static";
}

}  // namespace

Process harden_process(const spec::Process& requested, const ProcessFacts& facts, Overrides& overrides) {
  record_privileges(requested, overrides);
  Process process{
      .args = requested.args,
      .env = without_repeats(requested.env),
      .cwd = requested.cwd,
      .user = requested.user,
      .terminal = requested.terminal,
      .console_size = requested.console_size,
      .rlimits = harden_rlimits(requested.rlimits, facts, overrides),
      .oom_score_adjustment = harden_oom_score(requested.oom_score_adjustment, facts, overrides),
      .scheduler = harden_scheduler(requested.scheduler, facts, overrides),
      .io_priority = harden_io_priority(requested.io_priority, facts, overrides),
      .apparmor_profile = requested.apparmor_profile == "unconfined" ? "" : requested.apparmor_profile,
      .selinux_label = requested.selinux_label,
  };
  if (runs_tini(process.args)) set_variable(process.env, "TINI_SUBREAPER", "1");
  // As uid 0, GNU tar restores each file's owner, and fails for want of CAP_CHOWN.
  if (process.user.uid == 0 && !find_variable(process.env, "TAR_OPTIONS")) {
    set_variable(process.env, "TAR_OPTIONS", "--no-same-owner");
  }
  return process;
}

}  // namespace cordon::harden
