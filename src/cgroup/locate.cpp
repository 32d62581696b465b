#include <sys/random.h>

#include <algorithm>

#include "base/path.h"
#include "base/text.h"
#include "cgroup/files.h"
#include "cgroup/systemd.h"
#include "sys/absence.h"
#include "sys/file.h"
#include "sys/mount_table.h"
#include "sys/places.h"

namespace cordon::cgroup {
namespace {

struct Controller {
  std::string_view name;
  bool is_required;
};

// Memory comes first, as its folder carries the owner's mark. The JVM ignores its limits without cpuacct and cpuset.
constexpr Controller kV1Controllers[] = {{"memory", true},  {"pids", true},    {"cpu", true},
                                         {"freezer", true}, {"devices", true}, {"cpuacct", false},
                                         {"cpuset", false}, {"blkio", false},  {"hugetlb", false}};

constexpr const char* kLeaf = "/container";

struct Hierarchy {
  std::string controllers;
  std::string mount_point;
  std::string own;  // the runtime's own cgroup in it
};

Failure not_delegated(std::string_view cause) {
  return Failure(
      Error{cordon::format(
                "set limits: {}; a user other than root needs cgroup v2 and a systemd session to which the cpu, memory "
                "and pids "
                "controllers are delegated: put \"[Service]\" and \"Delegate=cpu memory pids\" in "
                "/etc/systemd/system/user@.service.d/delegate.conf, log in again, and use the systemd cgroup driver",
                cause),
            kNotDelegated});
}

Result<std::optional<Hierarchy>> find_hierarchy(std::string_view memberships, std::string_view controller) {
  while (!memberships.empty()) {
    std::string_view line = take_until(memberships, '\n');
    take_until(line, ':');
    const std::string_view controllers = take_until(line, ':');
    if (controller.empty() ? !controllers.empty() : !sys::has_option(controllers, controller)) continue;
    Hierarchy hierarchy{std::string(controllers), path::join(kMountPoint, controller), path::clean(line)};
    TRY_ASSIGN(const bool is_mounted, sys::exists(hierarchy.mount_point + "/cgroup.procs"));
    if (is_mounted) return hierarchy;
  }
  return std::nullopt;
}

Result<std::vector<Hierarchy>> find_hierarchies() {
  TRY_ASSIGN(const std::string memberships, sys::read_file(sys::kCwd, "/proc/self/cgroup"));
  TRY_ASSIGN(auto unified, find_hierarchy(memberships, ""));
  if (unified) return std::vector{std::move(*unified)};
  std::vector<Hierarchy> hierarchies;
  for (const auto& [name, is_required] : kV1Controllers) {
    TRY_ASSIGN(auto found, find_hierarchy(memberships, name));
    if (!found && is_required) {
      return fail("set limits: the {} cgroup controller is not mounted under {}; enable it", name, kMountPoint);
    }
    if (found && std::ranges::count(hierarchies, found->controllers, &Hierarchy::controllers) == 0) {
      hierarchies.push_back(std::move(*found));
    }
  }
  return hierarchies;
}

// As in runc, a relative path counts from our own cgroup, or on v2 its parent, since ours holds a process.
Result<std::string> cgroupfs_folder(const Hierarchy& hierarchy, const std::string& wanted) {
  if (wanted.starts_with('/')) return hierarchy.mount_point + path::clean(wanted);
  const std::string_view start = hierarchy.controllers.empty() ? path::parent(hierarchy.own) : hierarchy.own;
  std::string base = path::clean(hierarchy.mount_point + std::string(start));
  TRY_ASSIGN(const bool exists, sys::exists(base));
  if (!exists) base = hierarchy.mount_point;  // only our own part of it is mounted
  return base + path::clean(wanted);
}

// systemd takes controllers away from a slice's children when it reloads, unless a child has handed them down.
bool is_under_systemd(std::string_view folder) {
  const std::string_view parent = path::parent(folder);
  return (parent == kMountPoint || parent.ends_with(".slice")) && host_driver() == Driver::kSystemd;
}

Result<> place_in_cgroupfs(Location& location, std::span<const Hierarchy> hierarchies, const std::string& wanted) {
  if (std::ranges::count(split(wanted, '/'), "..") != 0 || path::clean(wanted) == "/" ||
      wanted.find('\n') != wanted.npos) {
    return fail("linux.cgroupsPath: {} must name a new cgroup, with no \"..\"", quote(wanted));
  }
  for (const Hierarchy& each : hierarchies) {
    TRY_ASSIGN(std::string folder, cgroupfs_folder(each, wanted));
    location.folders.push_back({each.controllers, std::move(folder)});
  }
  if (Location::Folder& first = location.folders.front(); first.controllers.empty() && is_under_systemd(first.path)) {
    first.path += kLeaf;
    location.owns_parent = true;
  }
  if (!sys::is_rootless()) return {};
  for (const Location::Folder& folder : location.folders) {
    std::string existing = folder.path;
    while (::access(existing.c_str(), F_OK) < 0) existing = path::parent(existing);
    if (::access(existing.c_str(), W_OK) < 0) return not_delegated(quote(existing) + " is not delegated to this user");
  }
  return {};
}

Result<std::string> find_user_manager(const Hierarchy& hierarchy) {
  if (!hierarchy.controllers.empty()) return not_delegated("this host has cgroup v1");
  const unsigned uid = sys::outer_uid();
  std::string manager = cordon::format("/user.slice/user-{0}.slice/user@{0}.service", uid);
  const auto delegated = read_line(hierarchy.mount_point + manager + "/cgroup.controllers");
  if (!delegated) return not_delegated("this user's systemd is not running");
  for (const std::string_view needed : {"cpu", "memory", "pids"}) {
    if (std::ranges::count(split(*delegated, ' '), needed) != 0) continue;
    return not_delegated(cordon::format("the {} controller is not delegated to this user", needed));
  }
  return manager;
}

Result<> place_in_scope(Location& location, std::span<const Hierarchy> hierarchies, const std::string& wanted,
                        const ContainerId& id) {
  location.user_bus = sys::is_rootless();
  TRY_ASSIGN(const std::string manager, location.user_bus ? find_user_manager(hierarchies.front()) : std::string());
  TRY_ASSIGN(Scope scope, parse_scope(wanted, id, location.user_bus));
  for (const Hierarchy& each : hierarchies) {
    location.folders.push_back({each.controllers, each.mount_point + manager + scope.path + kLeaf});
  }
  location.owns_parent = true;
  location.scope = std::move(scope.unit);
  location.slice = std::move(scope.slice);
  return {};
}

using Limit = Result<std::optional<uint64_t>>;

Limit read_number(const std::string& path) {
  TRY_ASSIGN(const std::string text, sys::if_unusable(read_line(path)));
  return parse_integer<uint64_t>(text);
}

Limit read_millicpus(const std::string& folder, bool is_v2) {
  TRY_ASSIGN(const std::string text, sys::if_unusable(read_line(folder + (is_v2 ? "/cpu.max" : "/cpu.cfs_quota_us"))));
  std::string_view fields = text;
  const auto quota = parse_integer<uint64_t>(take_until(fields, ' '));
  if (!quota) return std::nullopt;
  TRY_ASSIGN(const auto period, is_v2 ? parse_integer<uint64_t>(fields) : read_number(folder + "/cpu.cfs_period_us"));
  return period.value_or(0) == 0 ? std::nullopt : std::optional(*quota * 1000 / *period);
}

template <class Read>
Limit least_above(std::string_view folder, bool is_v2, Read read) {
  std::optional<uint64_t> least;
  // The top of the mount counts too: in a cgroup namespace it has limits.
  const auto is_top = [&] { return (is_v2 ? folder : path::parent(folder)) == kMountPoint || folder.size() <= 1; };
  while (!is_top()) {
    folder = path::parent(folder);
    TRY_ASSIGN(const auto limit, read(std::string(folder)));
    if (limit) least = std::min(*limit, least.value_or(*limit));
  }
  return least;
}

}  // namespace

bool is_v2_host() { return ::access(path::join(kMountPoint, "cgroup.controllers").c_str(), F_OK) == 0; }

Driver host_driver() {
  return is_v2_host() && ::access("/run/systemd/system", F_OK) == 0 ? Driver::kSystemd : Driver::kCgroupfs;
}

Result<Location> locate(const std::string& cgroups_path, const ContainerId& id, Driver driver) {
  TRY_ASSIGN(const std::vector<Hierarchy> hierarchies, find_hierarchies());
  Location location;
  TRY(driver == Driver::kSystemd
          ? place_in_scope(location, hierarchies, cgroups_path, id)
          : place_in_cgroupfs(location, hierarchies, cgroups_path.empty() ? "cordon-" + id.text() : cgroups_path));
  uint64_t random = 0;
  TRY(sys::check(::getrandom(&random, sizeof random, GRND_INSECURE), "name the cgroup's owner"));
  location.owner = cordon::format("{:016x}", random);
  // On v1 another's cgroup need not exist in every hierarchy.
  for (const Location::Folder& folder : location.folders) TRY(Cgroup({{folder}}).expect_vacant());
  return location;
}

Result<harden::OuterLimits> read_outer_limits(const Location& location) {
  const Files files(location);
  const bool is_v2 = files.is_v2();
  harden::OuterLimits outer{.host_cpus = static_cast<unsigned>(std::max(::sysconf(_SC_NPROCESSORS_ONLN), 1L))};
  const auto read_memory = [&](const std::string& folder) {
    return read_number(folder + (is_v2 ? "/memory.max" : "/memory.limit_in_bytes"));
  };
  const auto read_pids = [](const std::string& folder) { return read_number(folder + "/pids.max"); };
  const auto read_cpu = [&](const std::string& folder) { return read_millicpus(folder, is_v2); };
  TRY_ASSIGN(const auto memory, least_above(files.folder_of("memory"), is_v2, read_memory));
  if (memory) outer.memory = Bytes{*memory};
  TRY_ASSIGN(outer.pids, least_above(files.folder_of("pids"), is_v2, read_pids));
  TRY_ASSIGN(outer.millicpus, least_above(files.folder_of("cpu"), is_v2, read_cpu));
  return outer;
}

}  // namespace cordon::cgroup
