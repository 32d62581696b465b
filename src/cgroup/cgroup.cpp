#include "cgroup/cgroup.h"

#include <sys/eventfd.h>
#include <sys/xattr.h>

#include "base/path.h"
#include "base/text.h"
#include "cgroup/settings.h"
#include "cgroup/systemd.h"
#include "sys/absence.h"
#include "sys/file.h"
#include "sys/mount_table.h"

namespace cordon::cgroup {
namespace {

constexpr const char* kOwnerMark = "user.cordon.owner";
constexpr std::string_view kV2Controllers = "cpu memory pids";

// A v1 cpuset takes no process until it has CPUs and memory nodes.
Result<> inherit_cpuset(const std::string& folder) {
  const std::string parent(path::parent(folder));
  for (const std::string name : {"/cpuset.cpus", "/cpuset.mems"}) {
    TRY_ASSIGN(std::string value, read_line(parent + name));
    if (value.empty()) {
      TRY(inherit_cpuset(parent));
      TRY_ASSIGN(value, read_line(parent + name));
    }
    TRY(sys::write_file(sys::kCwd, folder + name, value));
  }
  return {};
}

Result<> make_folder(const Location::Folder& folder) {
  TRY(in_context("make the cgroup", sys::make_folders(folder.path, 0755)));
  return sys::has_option(folder.controllers, "cpuset") ? inherit_cpuset(folder.path) : Result<>();
}

Result<sys::Fd> listen_for_oom_v1(std::string_view folder, sys::BorrowedFd oom_control) {
  TRY_ASSIGN(sys::Fd event, sys::check_fd(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an event"));
  TRY(sys::write_file(sys::kCwd, path::join(folder, "cgroup.event_control"),
                      cordon::format("{} {}", event.get(), oom_control.get())));
  return event;
}

}  // namespace

Cgroup::Cgroup(Location location) : location_(std::move(location)) {}

Result<std::string> Cgroup::owner() const {
  std::array<char, 64> mark{};
  const ssize_t size = ::getxattr(location_.folders.front().path.c_str(), kOwnerMark, mark.data(), mark.size());
  if (size >= 0) return std::string(mark.data(), size);
  if (errno == ENODATA || errno == ENODEV || errno == EOPNOTSUPP || sys::leads_nowhere(errno)) return "";
  return fail_errno("read whose the cgroup is");
}

Result<bool> Cgroup::is_ours() const {
  if (location_.folders.empty()) return false;
  return owner().map([&](const std::string& mark) { return !mark.empty() && mark == location_.owner; });
}

Result<> Cgroup::expect_vacant() const {
  const std::string& folder = location_.folders.front().path;
  TRY_ASSIGN(const bool vacant, is_vacant(folder));
  if (vacant) return {};
  return fail("linux.cgroupsPath: the cgroup {} is in use; give each container its own", quote(folder));
}

Result<> Cgroup::claim() {
  TRY(expect_vacant());
  const Location::Folder& first = location_.folders.front();
  // An empty one may have been made for us. One that a container has used is made anew, without its counts.
  TRY_ASSIGN(const bool exists, sys::exists(first.path));
  if (exists) {
    TRY(thaw());
    TRY_ASSIGN(const std::string mark, owner());
    if (!mark.empty() || usage().value_or(Usage{}).oom_kills.value_or(0) > 0) ::rmdir(first.path.c_str());
  }
  TRY(make_folder(first));
  if (::setxattr(first.path.c_str(), kOwnerMark, location_.owner.data(), location_.owner.size(), XATTR_CREATE) == 0)
    return {};
  return fail_errno("linux.cgroupsPath: claim the cgroup for this container alone");
}

Result<sys::Fd> Cgroup::reserve() {
  if (needs_adoption() || !Files(location_).is_v2()) return sys::Fd();
  TRY(claim());
  const std::string& folder = location_.folders.front().path;
  TRY(enable_controllers(std::string(path::parent(folder)), kV2Controllers));
  return sys::open(folder, O_RDONLY | O_DIRECTORY);
}

bool Cgroup::needs_adoption() const { return !location_.scope.empty(); }

Result<> Cgroup::adopt(pid_t guardian) {
  TRY(start_scope(location_, guardian));
  if (!Files(location_).is_v2()) return {};
  const std::string& folder = location_.folders.front().path;
  const std::string scope(path::parent(folder));
  if (::access(scope.c_str(), F_OK) < 0) return fail("find the scope that systemd made: it is not at {}", quote(scope));
  TRY(claim());
  // A cgroup that holds a process cannot hand controllers down.
  TRY(sys::write_file(sys::kCwd, folder + "/cgroup.procs", std::to_string(guardian)));
  return enable_controllers(scope, kV2Controllers);
}

Result<std::vector<sys::Fd>> Cgroup::complete(const harden::Limits& limits) {
  const Files files(location_);
  if (!files.is_v2()) TRY(claim());
  for (const Location::Folder& folder : std::span(location_.folders).subspan(1)) TRY(make_folder(folder));
  TRY(update(limits));
  TRY(restrict_devices(files));
  return open_tasks();
}

Result<std::vector<sys::Fd>> Cgroup::open_tasks() const {
  std::vector<sys::Fd> tasks;
  for (const Location::Folder& folder : location_.folders) {
    if (folder.controllers.empty()) continue;
    TRY_ASSIGN(tasks.emplace_back(), sys::open(folder.path + "/tasks", O_WRONLY));
  }
  return tasks;
}

Result<std::vector<View>> Cgroup::views() const {
  std::vector<View> views;
  for (const Location::Folder& folder : location_.folders) {
    TRY_ASSIGN(sys::Fd opened, sys::open(folder.path, O_PATH | O_DIRECTORY));
    views.push_back({folder.controllers, std::move(opened)});
  }
  return views;
}

Result<Watch> Cgroup::watch() const {
  const Files files(location_);
  const bool is_v2 = files.is_v2();
  Watch watch{.no_quota = is_v2 ? "max" : "-1", .totals = open_totals()};
  TRY_ASSIGN(watch.cpu_quota, files.open(is_v2 ? "cpu.max" : "cpu.cfs_quota_us", O_WRONLY));
  TRY_ASSIGN(watch.oom_counter, files.open(is_v2 ? "memory.events" : "memory.oom_control", O_RDONLY));
  if (is_v2) {
    TRY_ASSIGN(watch.memory_limit, files.open("memory.max", O_WRONLY));
    // Any read takes the event, so the two need a file each.
    TRY_ASSIGN(watch.memory_event, files.open("memory.events", O_RDONLY));
    return watch;
  }
  const std::string_view own = files.folder_of("memory");
  TRY_ASSIGN(const sys::Fd parents_counter, sys::open(path::join(path::parent(own), "memory.oom_control"), O_RDONLY));
  TRY_ASSIGN(watch.parents_memory_event, listen_for_oom_v1(path::parent(own), parents_counter));
  TRY_ASSIGN(watch.memory_event, listen_for_oom_v1(own, watch.oom_counter));
  return watch;
}

Result<> Cgroup::verify(const harden::Limits& limits) const {
  TRY_ASSIGN(const bool ours, is_ours());
  if (!ours) return fail("linux.cgroupsPath: another container took the cgroup; give each its own");
  return verify_limits(Files(location_), limits);
}

Result<Entrance> Cgroup::entrance() const {
  Entrance entrance;
  if (Files(location_).is_v2()) {
    TRY_ASSIGN(entrance.unified, sys::open(location_.folders.front().path, O_RDONLY | O_DIRECTORY));
  }
  TRY_ASSIGN(entrance.tasks, open_tasks());
  return entrance;
}

Result<> Cgroup::update(const harden::Limits& limits) {
  const Files files(location_);
  TRY(write_limits(files, limits));
  return write_tuning(files, limits.tuning);
}

}  // namespace cordon::cgroup
