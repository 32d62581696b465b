#include "survey/survey.h"

#include <linux/ioprio.h>
#include <sched.h>
#include <sys/syscall.h>

#include <algorithm>

#include "base/path.h"
#include "base/text.h"
#include "harden/destinations.h"
#include "harden/environment.h"
#include "harden/harden.h"
#include "survey/image.h"
#include "survey/namespaces.h"
#include "survey/sources.h"
#include "sys/absence.h"
#include "sys/capabilities.h"
#include "sys/file.h"
#include "sys/places.h"

namespace cordon::survey {
namespace {

constexpr std::string_view kPasswd = "/etc/passwd";

std::optional<spec::IoPriority> own_io_priority() {
  const long priority = ::syscall(SYS_ioprio_get, IOPRIO_WHO_PROCESS, 0);
  const long io_class = priority >> IOPRIO_CLASS_SHIFT;
  if (io_class <= 0) return std::nullopt;
  constexpr long kLevelBits = 7;
  return spec::IoPriority{static_cast<spec::IoPriority::Class>(io_class), static_cast<int>(priority & kLevelBits)};
}

Result<harden::ProcessFacts> survey_own_process() {
  harden::ProcessFacts facts;
  for (size_t resource = 0; resource < facts.hard_rlimits.size(); ++resource) {
    rlimit limit{};
    TRY(sys::check(::getrlimit(static_cast<int>(resource), &limit), "read resource limit {}", resource));
    facts.hard_rlimits[resource] = limit.rlim_max;
  }
  TRY_ASSIGN(const bool is_capable, sys::look_up_capability(CAP_SYS_RESOURCE));
  if (is_capable) {
    TRY_ASSIGN(facts.may_raise_rlimits, sys::is_hosts_user_namespace());
  }
  facts.nice = ::getpriority(PRIO_PROCESS, 0);
  facts.scheduling_policy = ::sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;
  facts.io_priority = own_io_priority();
  TRY_ASSIGN(const std::string score, sys::read_file(sys::kCwd, "/proc/self/oom_score_adj"));
  facts.oom_score_adjustment = parse_integer<int>(trim(score)).value_or(0);
  return facts;
}

// Binds that harden drops are not judged by their source.
Result<Sources> survey_kept_sources(const spec::Spec& spec, const policy::HostPolicy& policy,
                                    const std::string& state_root) {
  const bool sandbox = harden::is_pod_sandbox(spec);
  const auto is_dropped = [&](const spec::Mount& mount) { return sandbox || harden::is_kernel_stand_in(mount); };
  if (std::ranges::none_of(spec.mounts, is_dropped)) return survey_sources(spec, policy, state_root);
  spec::Spec kept = spec;
  for (spec::Mount& mount : kept.mounts) {
    if (is_dropped(mount)) mount = {.destination = mount.destination};
  }
  return survey_sources(kept, policy, state_root);
}

// The passwd that the container will see may come from one of the caller's mounts.
Result<sys::Fd> open_passwd(const spec::Spec& spec, const Handles& handles) {
  for (size_t index = spec.mounts.size(); index-- > 0;) {
    const std::string& place = spec.mounts[index].destination;
    if (!handles.sources[index] || !path::within(kPasswd, place)) continue;
    if (place == kPasswd) return sys::duplicate(handles.sources[index]);
    return sys::open_in_root(handles.sources[index], std::string(path::relative_to(kPasswd, place)));
  }
  return sys::open_in_root(handles.root, std::string(kPasswd));
}

Result<std::optional<std::string>> home_in(Result<sys::Fd> opened, const spec::Process& process) {
  TRY_ASSIGN(const sys::Fd passwd, sys::if_unusable(std::move(opened)));
  if (!passwd) return std::nullopt;
  return read_home_in_passwd(passwd, process.user.uid);
}

bool names_a_home(const spec::Process& process) {
  return !harden::find_variable(process.env, "HOME").value_or("").empty();
}

}  // namespace

Result<Survey> survey_host(const spec::Spec& spec, const policy::HostPolicy& policy, const harden::OuterLimits& outer,
                           const std::string& state_root) {
  Survey survey{.facts = {.outer_limits = outer}};
  auto& [facts, handles] = survey;
  TRY_ASSIGN(facts.process, survey_own_process());
  TRY(check_namespace_paths(spec));
  if (!spec.root_path.empty()) {
    TRY_ASSIGN(handles.root, in_context("root.path", sys::open(spec.root_path, O_PATH | O_DIRECTORY)));
    TRY_ASSIGN(facts.resolved_root, sys::path_of(handles.root));
  }
  TRY_ASSIGN(Sources sources, survey_kept_sources(spec, policy, state_root));
  facts.sources = std::move(sources.facts);
  handles.sources = std::move(sources.handles);

  if (!names_a_home(spec.process)) {
    TRY_ASSIGN(facts.process.passwd_home, home_in(open_passwd(spec, handles), spec.process));
  }
  if (handles.root) {
    const std::string home = harden::requested_home(spec.process, facts.process);
    TRY_ASSIGN(facts.resolved_home, resolve_folder(handles.root, facts.resolved_root, home));
  }
  return survey;
}

Result<harden::ProcessFacts> survey_exec(const spec::Process& process, pid_t workload) {
  TRY_ASSIGN(harden::ProcessFacts facts, survey_own_process());
  if (names_a_home(process)) return facts;
  // The workload has no capability, so its root is still the container's.
  TRY_ASSIGN(const sys::Fd root, sys::open(cordon::format("/proc/{}/root", workload), O_PATH | O_DIRECTORY));
  TRY_ASSIGN(facts.passwd_home, home_in(sys::open_in_root(root, std::string(kPasswd)), process));
  return facts;
}

}  // namespace cordon::survey
