#include <linux/mount.h>

#include <algorithm>
#include <set>

#include "base/path.h"
#include "base/text.h"
#include "harden/destinations.h"
#include "harden/rules.h"

namespace cordon::harden {
namespace {

constexpr Bytes kDefaultSharedMemory = mebibytes(64);
constexpr uint64_t kAlways = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;

// With no capability uid 0 can read or write these, and open them to the host's users: every procfs shares their modes.
constexpr std::string_view kMasked[] = {"/proc/acpi",
                                        "/proc/allocinfo",
                                        "/proc/asound",
                                        "/proc/interrupts",
                                        "/proc/kcore",
                                        "/proc/keys",
                                        "/proc/kpagecgroup",
                                        "/proc/kpagecount",
                                        "/proc/kpageflags",
                                        "/proc/latency_stats",
                                        "/proc/pagetypeinfo",
                                        "/proc/sched_debug",
                                        "/proc/scsi",
                                        "/proc/slabinfo",
                                        "/proc/timer_list",
                                        "/proc/timer_stats",
                                        "/proc/tty/driver",
                                        "/proc/vmallocinfo",
                                        "/sys/devices/virtual/powercap",
                                        "/sys/firmware"};
constexpr std::string_view kReadOnly[] = {"/proc/bus", "/proc/driver", "/proc/dynamic_debug", "/proc/fs",
                                          "/proc/irq", "/proc/sys",    "/proc/sysrq-trigger"};

struct OwnMount {
  std::string_view destination;
  std::string_view type;
};

constexpr std::array kOwnMounts{
    OwnMount{"/proc", "proc"},
    OwnMount{"/dev", "tmpfs"},
    OwnMount{"/dev/pts", "devpts"},
    OwnMount{"/dev/mqueue", "mqueue"},
    OwnMount{"/sys", "sysfs"},
    OwnMount{"/sys/fs/cgroup", "cgroup"},
    OwnMount{"/sys/fs/cgroup", "cgroup2"},
};

bool is_own(const spec::Mount& mount) {
  return !mount.options.bind && std::ranges::any_of(kOwnMounts, [&](const OwnMount& own) {
    return own.destination == mount.destination && own.type == mount.type;
  });
}

// Gives 0 for a share of the host's memory, which is sized like a tmpfs that names no size.
Result<Bytes> parse_tmpfs_size(std::string_view text) { return text.ends_with('%') ? Bytes{} : Bytes::parse(text); }

Result<> apply_setting(Tmpfs& tmpfs, const spec::MountOptions::Setting& setting) {
  const auto number = [&](std::optional<uint32_t>& target, int base) -> Result<> {
    target = parse_integer<uint32_t>(setting.value, base);
    if (!target) return fail("{} is not a valid {}", quote(setting.value), setting.key);
    return {};
  };
  if (setting.key == "mode") return number(tmpfs.ownership.mode, 8);
  if (setting.key == "uid") return number(tmpfs.ownership.uid, 10);
  if (setting.key == "gid") return number(tmpfs.ownership.gid, 10);
  if (setting.key == "size") {
    TRY_ASSIGN(tmpfs.size, parse_tmpfs_size(setting.value));
  } else if (setting.key == "nr_blocks") {
    constexpr uint64_t kBlock = 4096;
    TRY_ASSIGN(const Bytes blocks, Bytes::parse(setting.value));  // a count takes the same suffixes
    tmpfs.size.count = std::min<uint64_t>(blocks.count, INT64_MAX / kBlock) * kBlock;
  } else if (setting.key == "nr_inodes") {
    TRY_ASSIGN(const Bytes inodes, Bytes::parse(setting.value));
    tmpfs.settings.push_back({setting.key, std::to_string(inodes.count)});
  } else {
    tmpfs.settings.push_back(setting);
  }
  return {};
}

class MountRules {
 public:
  MountRules(const spec::Spec& spec, const policy::HostPolicy& policy, const HostFacts& facts, Overrides& overrides)
      : spec_(spec), policy_(policy), facts_(facts), overrides_(overrides) {}

  Result<std::vector<Mount>> apply() {
    // First, so that it hides no mount of the caller's under it.
    mounts_.emplace_back(shared_memory(kDefaultSharedMemory));
    for (index_ = 0; index_ < spec_.mounts.size(); ++index_) TRY(add(spec_.mounts[index_]));
    return std::move(mounts_);
  }

 private:
  static Tmpfs shared_memory(Bytes size) {
    return {std::string(kSharedMemory), {.mode = 01777}, false, size, kAlways | MOUNT_ATTR_NOEXEC};
  }

  [[nodiscard]] std::string field(std::string_view name) const { return cordon::format("mounts[{}].{}", index_, name); }

  void record(Clause clause, std::string_view name, std::string requested, std::string effective, std::string reason) {
    overrides_.push_back({clause, field(name), std::move(requested), std::move(effective), std::move(reason)});
  }

  Result<> add(const spec::Mount& mount) {
    const std::string& place = mount.destination;
    if (place == kSharedMemory) return replace_shared_memory(mount);
    if (is_own(mount)) {
      if (path::within(place, "/sys") && (mount.options.attributes & MOUNT_ATTR_RDONLY) == 0) {
        record(Clause::kKernel, "options", "writable " + place, "read-only", "the kernel's settings are read-only");
      }
      return {};
    }
    if (is_kernel_stand_in(mount) || (!mount.options.bind && path::within(place, "/sys"))) {
      record(Clause::kHost, "source", mount.source, "Cordon's own", "/sys and /dev are never the host's");
      return {};
    }
    if (place == "/" || place == "/dev" || path::within(place, "/proc") || path::within(place, "/sys")) {
      return fail("{}: {} cannot take a mount; choose another destination", field("destination"), quote(place));
    }
    if (mount.options.bind) return add_bind();
    if (mount.type == "tmpfs") return add_tmpfs(mount);
    return fail("{}: {} is refused; mount it on the host and bind that folder", field("type"), quote(mount.type));
  }

  Result<> add_bind() {
    TRY_ASSIGN(Bind bind, harden_bind(spec_, index_, facts_.sources.at(index_), policy_, overrides_));
    bound_.insert(bind.destination);
    mounts_.emplace_back(std::move(bind));
    return {};
  }

  [[nodiscard]] bool lies_in_a_bind(std::string_view place) const {
    for (; place != "/" && !place.empty(); place = path::parent(place)) {
      if (bound_.contains(place)) return true;
    }
    return false;
  }

  Result<Tmpfs> read_tmpfs(const spec::Mount& mount) {
    if (!mount.options.loosening.empty()) {
      record(Clause::kHost, "options", join(mount.options.loosening, ","), "nosuid,nodev,private",
             "every mount is nosuid, nodev and private");
    }
    Tmpfs tmpfs{.destination = mount.destination,
                .keeps_content = mount.options.copy_up && !lies_in_a_bind(mount.destination),
                .attributes = mount.options.attributes | kAlways};
    for (const auto& setting : mount.options.settings) TRY(in_context(field("options"), apply_setting(tmpfs, setting)));
    return tmpfs;
  }

  Result<> add_tmpfs(const spec::Mount& mount) {
    TRY_ASSIGN(Tmpfs tmpfs, read_tmpfs(mount));
    if (tmpfs.size == Bytes{} && tmpfs.settings.empty()) {
      mounts_.emplace_back(Scratch{tmpfs.destination, tmpfs.ownership, tmpfs.keeps_content, false, tmpfs.attributes});
    } else {
      mounts_.emplace_back(std::move(tmpfs));
    }
    return {};
  }

  Result<> replace_shared_memory(const spec::Mount& mount) {
    if (mount.options.bind || mount.type != "tmpfs") {
      record(Clause::kHost, "source", mount.source, "a new tmpfs", "shared memory is never shared with others");
      Tmpfs own = shared_memory(facts_.sources.at(index_).tmpfs_size.value_or(kDefaultSharedMemory));
      own.attributes |= mount.options.attributes & MOUNT_ATTR_RDONLY;
      mounts_.front() = std::move(own);
      return {};
    }
    TRY_ASSIGN(Tmpfs tmpfs, read_tmpfs(mount));
    tmpfs.ownership.mode = tmpfs.ownership.mode.value_or(01777);
    tmpfs.keeps_content = false;
    mounts_.front() = std::move(tmpfs);
    return {};
  }

  const spec::Spec& spec_;
  const policy::HostPolicy& policy_;
  const HostFacts& facts_;
  Overrides& overrides_;
  size_t index_ = 0;
  std::vector<Mount> mounts_;
  std::set<std::string, std::less<>> bound_;
};

std::vector<std::string> united(std::span<const std::string_view> own, std::span<const std::string> requested) {
  std::set<std::string> paths(own.begin(), own.end());
  for (const std::string& path : requested) paths.insert(path::clean(path));
  return {paths.begin(), paths.end()};
}

void record_root_and_kernel(const spec::Spec& spec, Overrides& overrides) {
  if (!spec.root_read_only)
    overrides.push_back({Clause::kRoot, "root.readonly", "false", "true", "the root is read-only"});
  if (!spec.root_propagation.empty() && !spec.root_propagation.ends_with("private")) {
    overrides.push_back({Clause::kHost, "linux.rootfsPropagation", spec.root_propagation, "rprivate",
                         "no mount passes between the host and the container"});
  }
  if (!spec.device_paths.empty()) {
    overrides.push_back({Clause::kHost, "linux.devices", join(spec.device_paths, ","), "the standard pseudo-devices",
                         "no device of the host's"});
  }
  for (const auto& [field, paths] :
       {std::pair{"linux.maskedPaths", &spec.masked_paths}, {"linux.readonlyPaths", &spec.read_only_paths}}) {
    if (paths->empty()) overrides.push_back({Clause::kKernel, field, "none", "Cordon's own", "uid 0 could use them"});
  }
}

}  // namespace

Result<FileSystem> harden_file_system(const spec::Spec& spec, const policy::HostPolicy& policy, const HostFacts& facts,
                                      Overrides& overrides) {
  if (facts.resolved_root == "/") return fail("root.path: the host's own root would expose its sockets; use an image");
  if (!spec.invocation) record_root_and_kernel(spec, overrides);
  FileSystem file_system{.root_path = facts.resolved_root,
                         .masked_paths = united(kMasked, spec.masked_paths),
                         .read_only_paths = united(kReadOnly, spec.read_only_paths),
                         .mount_label = spec.mount_label};
  if (std::ranges::count(file_system.masked_paths, "/") != 0) return fail("linux.maskedPaths: \"/\" cannot be masked");
  TRY_ASSIGN(file_system.mounts, MountRules(spec, policy, facts, overrides).apply());
  return file_system;
}

}  // namespace cordon::harden
