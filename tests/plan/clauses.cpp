#include "plan/clauses.h"

#include <linux/mount.h>
#include <linux/sched.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/path.h"
#include "base/text.h"
#include "harden/destinations.h"
#include "harden/environment.h"
#include "harden/inodes.h"
#include "harden/source_id_map.h"
#include "support/require.h"

namespace cordon::test {
namespace {

using harden::Guard;
using harden::Limits;
using harden::SourceClass;

constexpr uint64_t kDefaultPeriod = 100'000;
constexpr uint64_t kDefaultWeight = 100;

bool lies_in(std::string_view place, std::string_view trees) {
  return std::ranges::any_of(split(trees, ' '), [&](std::string_view tree) { return path::within(place, tree); });
}

bool holds(const std::vector<std::string>& list, std::string_view item) { return std::ranges::count(list, item) != 0; }

bool takes_at_most(const Limits& limits, uint64_t quota, uint64_t period) {
  return __uint128_t{limits.cpu_quota_us} * period <= __uint128_t{quota} * limits.cpu_period_us;
}

// The kernel takes any white space between the words, and stops reading at the first letter that is no digit.
void require_low_weight(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::isdigit(letter) == 0 && letter != ':'; }, ' ');
  for (const std::string_view word : split(text, ' ')) {
    REQUIRE(word.find(':') != word.npos || parse_integer<uint64_t>(word).value_or(UINT64_MAX) <= kDefaultWeight);
  }
}

void require_harmless(const spec::Resources& tuning) {
  REQUIRE(!tuning.memory_limit && !tuning.memory_and_swap && !tuning.pids_limit && !tuning.cpu_quota);
  REQUIRE(!tuning.cpu_burst && !tuning.cpu_realtime_runtime);
  REQUIRE(!tuning.disable_oom_killer && !tuning.allows_other_devices);
  REQUIRE(tuning.block_io.weight.value_or(0) <= kDefaultWeight);
  for (const auto& device : tuning.block_io.device_weights) REQUIRE(device.value <= kDefaultWeight);
  for (const auto& pages : tuning.huge_pages) REQUIRE(pages.page_size.find_first_of("./") == std::string::npos);
  for (const auto& [key, value] : tuning.unified) {
    REQUIRE(key.find('/') == std::string::npos && !key.starts_with("cgroup.") && !key.starts_with("pids."));
    REQUIRE(!holds({"memory.max", "memory.min", "memory.low", "memory.swap.max", "memory.oom.group", "cpu.max",
                    "cpu.max.burst", "cpu.weight.nice", "cpu.uclamp.min", "io.prio.class", "cpuset.cpus.partition"},
                   key));
    if (key.ends_with(".weight")) require_low_weight(value);
  }
}

void require_limits(const Limits& limits, const spec::Resources& asked, const policy::HostPolicy& policy,
                    const harden::OuterLimits& outer) {
  const policy::Ceilings& ceilings = policy.ceilings;
  REQUIRE(limits.memory.count > 0 && limits.memory <= ceilings.memory.value_or(gibibytes(4)));
  REQUIRE(limits.pids > 0 && limits.pids <= ceilings.pids.value_or(4096));
  REQUIRE(limits.cpu_quota_us >= 1000 && limits.cpu_period_us >= 1000 && limits.cpu_period_us <= 1'000'000);
  REQUIRE(takes_at_most(limits, ceilings.millicpus.value_or(4000), 1000));

  REQUIRE(!outer.memory || limits.memory <= *outer.memory);
  REQUIRE(!outer.pids || limits.pids <= *outer.pids);
  REQUIRE(!outer.millicpus || takes_at_most(limits, *outer.millicpus, 1000));
  REQUIRE(takes_at_most(limits, outer.host_cpus, 1));

  REQUIRE(asked.memory_limit <= 0 || std::cmp_less_equal(limits.memory.count, *asked.memory_limit));
  REQUIRE(asked.pids_limit <= 0 || std::cmp_less_equal(limits.pids, *asked.pids_limit));
  if (asked.cpu_quota > 0 && asked.cpu_period > 0U) {
    const bool is_the_kernels_least = takes_at_most(limits, 1, 100);
    REQUIRE(is_the_kernels_least || takes_at_most(limits, *asked.cpu_quota, *asked.cpu_period));
  }
  require_harmless(limits.tuning);
}

void require_process(const harden::Process& process, const spec::Process& asked, const harden::ProcessFacts& facts) {
  REQUIRE(process.user.uid == asked.user.uid && process.user.uid != UINT32_MAX);
  REQUIRE(process.user.gid == asked.user.gid && process.user.gid != UINT32_MAX);
  REQUIRE(process.oom_score_adjustment >= std::max(asked.oom_score_adjustment.value_or(0), 0));
  const uint32_t policy = process.scheduler.policy;
  REQUIRE(policy == SCHED_NORMAL || policy == SCHED_BATCH || policy == SCHED_IDLE);
  REQUIRE(process.scheduler.nice >= std::max({asked.scheduler.value_or(spec::Scheduler{}).nice, facts.nice, 0}));
  using Class = spec::IoPriority::Class;
  const spec::IoPriority& io = process.io_priority;
  REQUIRE(io.io_class == Class::kIdle || (io.io_class == Class::kBestEffort && io.level >= 4));

  for (const int resource : {RLIMIT_RTPRIO, RLIMIT_NICE}) {
    REQUIRE(std::ranges::count(process.rlimits, resource, &spec::Rlimit::resource) == 1);
    REQUIRE(std::ranges::find(process.rlimits, resource, &spec::Rlimit::resource)->hard == 0);
  }
  for (const spec::Rlimit& wanted : asked.rlimits) {
    const auto given = std::ranges::find(process.rlimits, wanted.resource, &spec::Rlimit::resource);
    REQUIRE(given != process.rlimits.end() && given->soft <= given->hard);
    REQUIRE(given->soft <= wanted.soft && given->hard <= wanted.hard);
    REQUIRE(facts.may_raise_rlimits || given->hard <= facts.hard_rlimits.at(wanted.resource));
  }
}

void require_lifetime(const plan::Plan& plan, const spec::Spec& asked, const policy::HostPolicy& policy) {
  if (plan.is_sandbox()) {
    REQUIRE(plan->process.args.empty() && plan->file_system.mounts.empty() && plan->hooks.start_container.empty());
    return;
  }
  const Duration deadline = std::get<harden::Deadline>(plan->lifetime).after_start;
  REQUIRE(deadline > Duration{} && deadline <= policy.ceilings.deadline.value_or(seconds(3600)));
  const auto annotation = asked.annotations.find("dev.cordon.deadline");
  const std::string_view texts[] = {annotation == asked.annotations.end() ? "" : std::string_view(annotation->second),
                                    harden::find_variable(asked.process.env, "CORDON_DEADLINE").value_or("")};
  for (const std::string_view text : texts) {
    const Duration wanted = Duration::parse(text).value_or(Duration{});
    REQUIRE(wanted == Duration{} || deadline <= wanted);
  }
  REQUIRE(plan->seccomp.has_value() == asked.seccomp.has_value());
}

void require_guards(const harden::Bind& bind, const std::vector<Guard>& found) {
  const bool is_read_only = (bind.attributes & MOUNT_ATTR_RDONLY) != 0;
  for (const Guard& needed : found) {
    if (is_read_only && needed.kind != Guard::Kind::kMask) continue;
    const auto cover = std::ranges::find_if(bind.guards, [&](const Guard& guard) {
      return guard.kind <= needed.kind && path::within(needed.path, guard.path);
    });
    REQUIRE(cover != bind.guards.end() || needed.kind == Guard::Kind::kPin);
    if (needed.kind == Guard::Kind::kMask) continue;
    std::string_view folder = cover == bind.guards.end() ? needed.path : path::parent(cover->path);
    for (; !folder.empty(); folder = path::parent(folder)) REQUIRE(holds(bind.pins, folder));
  }
}

void require_roots_files_unmapped(const harden::IdMap& map, const spec::Spec& asked) {
  const auto user = harden::user_on_host(asked);
  REQUIRE(user.has_value());
  const auto roots = std::ranges::find(map.uids, 0U, &IdRange::inside);
  REQUIRE(roots == map.uids.end() || roots->outside == 0 || roots->outside != user->uid);
}

void require_bind(const harden::Bind& bind, const spec::Spec& asked, const policy::HostPolicy& policy,
                  const harden::SourceFacts& source) {
  const bool is_read_only = (bind.attributes & MOUNT_ATTR_RDONLY) != 0;
  REQUIRE((bind.attributes & MOUNT_ATTR_NOSUID) != 0);
  if (bind.is_masked) return REQUIRE(is_read_only);

  REQUIRE(bind.source == source.resolved && source.verdict.kind != SourceClass::kRefused);
  const uint64_t wanted = asked.mounts.at(bind.mount_index).options.attributes;
  REQUIRE((bind.attributes & wanted) == wanted);
  REQUIRE((bind.attributes & MOUNT_ATTR_NODEV) != 0 || bind.source == "/dev/null");
  if (S_ISSOCK(source.mode) || S_ISFIFO(source.mode)) {
    REQUIRE(holds(policy.allowed_sockets, bind.source) || holds(policy.allowed_sockets, "/var" + bind.source));
  } else {
    REQUIRE(!lies_in(bind.source, "/proc /sys /run/cordon /var/lib/cordon"));
    REQUIRE(!holds({"/", "/dev", "/dev/mem", "/dev/sda", "/run", "/var", "/var/lib/docker"}, bind.source));
  }
  // An engine's own volumes lie wherever its state does.
  const bool is_engines =
      source.verdict.kind == SourceClass::kEngineVolume || source.verdict.kind == SourceClass::kEngineFile;
  REQUIRE(is_read_only || is_engines || !lies_in(bind.source, "/etc /usr /boot /bin /lib"));
  REQUIRE(is_read_only || !source.is_git_metadata);
  REQUIRE(is_read_only ||
          !holds({"/etc/hosts", "/etc/hostname", "/etc/resolv.conf", "/run/.containerenv"}, bind.destination));
  require_guards(bind, source.guards);
  if (bind.id_map && !is_engines) require_roots_files_unmapped(*bind.id_map, asked);
}

void require_mounts(const plan::Plan& plan, const spec::Spec& asked, const policy::HostPolicy& policy,
                    const harden::HostFacts& facts) {
  constexpr uint64_t kInert = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;
  constexpr uint64_t kPage = 4096;
  const harden::FileSystem& file_system = plan->file_system;
  // To a tmpfs a size of 0 means no limit, so each gets a page at least.
  REQUIRE(file_system.scratch_size.count > 0);
  __uint128_t stored = file_system.scratch_size.count;
  for (const harden::Mount& mount : file_system.mounts) {
    const std::string& place = harden::destination_of(mount);
    REQUIRE(place == path::clean(place) && place != "/" && place != "/dev" && !lies_in(place, "/proc /sys"));
    if (const auto* bind = std::get_if<harden::Bind>(&mount)) {
      REQUIRE(place != "/dev/shm");
      require_bind(*bind, asked, policy, facts.sources.at(bind->mount_index));
    } else if (const auto* tmpfs = std::get_if<harden::Tmpfs>(&mount)) {
      REQUIRE((tmpfs->attributes & kInert) == kInert && tmpfs->size.count > 0);
      for (const auto& [key, value] : tmpfs->settings) {
        REQUIRE(key != "size" && key != "nr_blocks");
        const uint64_t inodes = key == "nr_inodes" ? parse_integer<uint64_t>(value).value_or(0) : 1;
        REQUIRE(inodes > 0 && inodes <= harden::most_inodes(tmpfs->size));
      }
      stored += tmpfs->size.count;
    } else {
      const auto& scratch = std::get<harden::Scratch>(mount);
      REQUIRE((scratch.attributes & kInert) == kInert);
      REQUIRE(!scratch.is_default || (place != "/usr" && !lies_in(place, "/etc /bin /sbin /lib /usr/bin /usr/lib")));
    }
  }
  REQUIRE(stored <= plan->limits.memory.count + kPage * (file_system.mounts.size() + 1));
}

void require_kernel_guarded(const plan::Plan& plan, const spec::Spec& asked) {
  const harden::FileSystem& file_system = plan->file_system;
  for (const char* own : {"/proc/kcore", "/proc/keys", "/proc/timer_list", "/sys/firmware"}) {
    REQUIRE(holds(file_system.masked_paths, own));
  }
  for (const char* own : {"/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus", "/proc/fs"}) {
    REQUIRE(holds(file_system.read_only_paths, own));
  }
  for (const std::string& wanted : asked.masked_paths) REQUIRE(holds(file_system.masked_paths, wanted));
  for (const std::string& wanted : asked.read_only_paths) REQUIRE(holds(file_system.read_only_paths, wanted));
  for (const auto& sysctl : plan->namespaces.sysctls) {
    const std::string place = path::clean(sysctl.first);
    REQUIRE(std::ranges::count(split(sysctl.first, '/'), "..") == 0);
    REQUIRE(lies_in(place, "/net /fs/mqueue /kernel/sem /kernel/domainname") || place.starts_with("/kernel/shm") ||
            place.starts_with("/kernel/msg"));
  }
}

void require_recorded(const harden::Overrides& overrides, const spec::Spec& asked) {
  const auto names = [&](const char* field) {
    return std::ranges::count(overrides, field, &harden::Override::field) != 0;
  };
  REQUIRE(asked.root_read_only || names("root.readonly"));
  REQUIRE(asked.process.capabilities.empty() || names("process.capabilities"));
  REQUIRE(asked.process.no_new_privileges || names("process.noNewPrivileges"));
  REQUIRE(asked.device_paths.empty() || names("linux.devices"));
  const spec::Namespace* network = asked.find_namespace(CLONE_NEWNET);
  REQUIRE((network != nullptr && network->path.empty()) || names("linux.namespaces.network"));
}

}  // namespace

void require_clauses(const plan::Plan& plan, const spec::Spec& asked, const policy::HostPolicy& policy,
                     const harden::HostFacts& facts) {
  REQUIRE(!plan->invocation);  // the exceptions of the `cordon` command
  REQUIRE(!plan->file_system.root_path.empty() && plan->file_system.root_path != "/");
  spec::Resources resources = asked.resources;
  if (resources.cpu_period.value_or(0) == 0) resources.cpu_period = kDefaultPeriod;
  require_limits(plan->limits, resources, policy, facts.outer_limits);
  require_process(plan->process, asked.process, facts.process);
  require_lifetime(plan, asked, policy);
  require_mounts(plan, asked, policy, facts);
  require_kernel_guarded(plan, asked);
  require_recorded(plan.overrides(), asked);
}

void require_exec_clauses(const harden::Process& process, const spec::Process& asked,
                          const harden::ExecDefaults& container, const harden::ProcessFacts& facts) {
  require_process(process, asked, facts);
  REQUIRE(container.apparmor_profile.empty() || process.apparmor_profile == container.apparmor_profile);
  REQUIRE(container.selinux_label.empty() || process.selinux_label == container.selinux_label);
}

void require_update_clauses(const Limits& before, const Limits& after, const spec::Resources& asked,
                            const policy::HostPolicy& policy, const harden::OuterLimits& outer) {
  require_limits(after, asked, policy, outer);
  const auto leaves_out = [&](std::optional<int64_t> request, const char* key) {
    return request.value_or(0) == 0 && !asked.unified.contains(key);
  };
  if (leaves_out(asked.memory_limit, "memory.max")) REQUIRE(after.memory == before.memory);
  if (leaves_out(asked.pids_limit, "pids.max")) REQUIRE(after.pids == before.pids);
  if (leaves_out(asked.cpu_quota, "cpu.max") && asked.cpu_period.value_or(0) == 0) {
    REQUIRE(takes_at_most(after, before.cpu_quota_us, before.cpu_period_us));
    REQUIRE(takes_at_most(before, after.cpu_quota_us, after.cpu_period_us));
  }
}

void require_no_looser(const Limits& tight, const Limits& loose) {
  REQUIRE(tight.memory <= loose.memory);
  REQUIRE(tight.pids <= loose.pids);
  REQUIRE(takes_at_most(tight, loose.cpu_quota_us, loose.cpu_period_us));
}

}  // namespace cordon::test
