#include "harden/harden.h"

#include "harden/destinations.h"
#include "harden/environment.h"
#include "harden/rules.h"

namespace cordon::harden {

struct Rules {
  template <class T>
  static Hardened<T> seal(T value, Overrides overrides) {
    return Hardened<T>(std::move(value), std::move(overrides));
  }
};

namespace {

void record_unapplied(std::span<const std::string> fields, Overrides& overrides) {
  for (const std::string& field : fields) {
    overrides.push_back({Clause::kHost, field, "set", "not applied", "Cordon does not support it"});
  }
}

void record_the_rest(const spec::Spec& spec, Overrides& overrides) {
  if (!spec.seccomp && !spec.invocation) {
    overrides.push_back(
        {Clause::kSystemCalls, "linux.seccomp", "none", "Cordon's allow-list", "system calls are always filtered"});
  }
  record_unapplied(spec.unapplied_fields, overrides);
}

// What every container has, a sandbox too.
Result<Container> harden_common(const spec::Spec& spec, const policy::HostPolicy& policy, const HostFacts& facts,
                                Overrides& overrides) {
  Container container{.process = harden_process(spec.process, facts.process, overrides), .hooks = spec.hooks};
  container.process.personality = spec.personality;
  TRY_ASSIGN(container.limits, harden_limits(spec.resources, policy, facts.outer_limits, overrides));
  TRY_ASSIGN(container.namespaces, harden_namespaces(spec, overrides));
  TRY_ASSIGN(container.file_system, harden_file_system(spec, policy, facts, overrides));
  record_the_rest(spec, overrides);
  return container;
}

Result<Container> harden_sandbox(spec::Spec spec, const policy::HostPolicy& policy, const HostFacts& facts,
                                 Overrides& overrides) {
  if (!spec.hooks.start_container.empty()) {
    return fail("hooks.startContainer: a Pod's sandbox runs no program of the caller's; remove the hook");
  }
  overrides.push_back({Clause::kDeadline, "process.args", "the caller's program and mounts", "Cordon's own pause",
                       "a Pod's sandbox has no deadline"});
  spec.mounts.clear();
  spec.process.args.clear();
  spec.process.env.clear();
  spec.process.cwd = spec::Process().cwd;
  TRY_ASSIGN(Container container, harden_common(spec, policy, facts, overrides));
  container.file_system.mounts.clear();
  container.lifetime = PodSandbox{};
  return container;
}

Result<Container> harden_workload(const spec::Spec& spec, const policy::HostPolicy& policy, const HostFacts& facts,
                                  Overrides& overrides) {
  TRY_ASSIGN(Container container, harden_common(spec, policy, facts, overrides));
  TRY_ASSIGN(container.lifetime, harden_deadline(spec, policy, overrides));
  container.seccomp = spec.seccomp;
  if (spec.invocation) apply_invocation(*spec.invocation, policy, facts.process, container, overrides);
  Process& process = container.process;
  const std::string home = add_scratch_space(container.file_system, spec.process, facts);
  set_variable(process.env, "HOME", home);
  container.exec_defaults = {.uid = process.user.uid,
                             .requested_home = requested_home(spec.process, facts.process),
                             .home = home,
                             .oom_score_adjustment = process.oom_score_adjustment,
                             .personality = process.personality,
                             .apparmor_profile = process.apparmor_profile,
                             .selinux_label = process.selinux_label};
  return container;
}

std::string home_for_exec(const spec::Process& process, const ExecDefaults& container, const ProcessFacts& facts) {
  std::string home = requested_home(process, facts);
  if (process.user.uid == container.uid && home == container.requested_home) return container.home;
  return is_system_folder(home) ? "/tmp" : home;  // no mount can be added now
}

}  // namespace

bool is_pod_sandbox(const spec::Spec& spec) {
  for (const char* key : {"io.kubernetes.cri.container-type", "io.kubernetes.cri-o.ContainerType"}) {
    const auto entry = spec.annotations.find(key);
    if (entry != spec.annotations.end() && entry->second == "sandbox") return true;
  }
  return false;
}

Result<Hardened<Container>> harden(const spec::Spec& spec, const policy::HostPolicy& policy, const HostFacts& facts) {
  Overrides overrides;
  TRY_ASSIGN(Container container, is_pod_sandbox(spec) ? harden_sandbox(spec, policy, facts, overrides)
                                                       : harden_workload(spec, policy, facts, overrides));
  share_memory(container.file_system, container.limits.memory, overrides);
  return Rules::seal(std::move(container), std::move(overrides));
}

Result<Hardened<Process>> harden_exec(const spec::Process& requested, const ExecDefaults& container,
                                      const ProcessFacts& facts) {
  spec::Process inheriting = requested;
  if (!inheriting.oom_score_adjustment) inheriting.oom_score_adjustment = container.oom_score_adjustment;
  Overrides overrides;
  Process process = harden_process(inheriting, facts, overrides);
  set_variable(process.env, "HOME", home_for_exec(requested, container, facts));
  record_unapplied(requested.unapplied_fields, overrides);
  process.cpus = requested.exec_cpus;
  process.personality = container.personality;
  // An exec is never less confined than its container.
  if (!container.apparmor_profile.empty()) process.apparmor_profile = container.apparmor_profile;
  if (!container.selinux_label.empty()) process.selinux_label = container.selinux_label;
  return Rules::seal(std::move(process), std::move(overrides));
}

}  // namespace cordon::harden
