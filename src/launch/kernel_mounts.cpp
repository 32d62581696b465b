#include "launch/kernel_mounts.h"

#include <sys/sysmacros.h>

#include "base/text.h"
#include "sys/file.h"

namespace cordon::launch {
namespace {

constexpr uint64_t kNoPrograms = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC;
constexpr uint64_t kInert = kNoPrograms | MOUNT_ATTR_NODEV;

struct Device {
  const char* name;
  unsigned major;
  unsigned minor;
};

constexpr Device kDevices[] = {{"null", 1, 3},   {"zero", 1, 5},    {"full", 1, 7},
                               {"random", 1, 8}, {"urandom", 1, 9}, {"tty", 5, 0}};

constexpr std::pair<const char*, const char*> kDeviceLinks[] = {{"fd", "/proc/self/fd"},
                                                                {"stdin", "/proc/self/fd/0"},
                                                                {"stdout", "/proc/self/fd/1"},
                                                                {"stderr", "/proc/self/fd/2"},
                                                                {"ptmx", "pts/ptmx"}};

Result<> attach_in(NewRoot& root, sys::BorrowedFd parent, const std::string& name, sys::BorrowedFd tree,
                   uint64_t attributes) {
  TRY_ASSIGN(const sys::Fd point, make_real_folder(parent, name));
  return root.attach(tree, point, attributes);
}

// A user namespace cannot make a device, so it borrows the host's.
Result<> bind_host_device(NewRoot& root, sys::BorrowedFd folder, const Device& device) {
  TRY_ASSIGN(const sys::Fd host, sys::open(cordon::format("/dev/{}", device.name), O_PATH));
  TRY_ASSIGN(const sys::Status status, sys::status_of(host));
  if (!S_ISCHR(status.st_mode) || status.st_rdev != makedev(device.major, device.minor)) {
    return fail("the host's /dev/{} is not the standard device; make it again", device.name);
  }
  TRY_ASSIGN(const sys::Fd point, make_in_root(folder, device.name, Shape::kFile));
  return root.attach_read_only_copy(host, point, kNoPrograms);
}

Result<> make_device(NewRoot& root, sys::BorrowedFd folder, const Device& device) {
  if (::mknodat(folder.get(), device.name, S_IFCHR | 0666, makedev(device.major, device.minor)) == 0) return {};
  if (errno == EPERM) return bind_host_device(root, folder, device);
  return fail_errno("make /dev/{}", device.name);
}

Result<> mount_v1_view(sys::BorrowedFd hierarchies, const cgroup::View& view) {
  TRY_ASSIGN(const sys::Fd point, make_real_folder(hierarchies, view.controllers));
  TRY(sys::attach_tree(view.folder, point));
  for (const std::string_view controller : split(view.controllers, ',')) {
    if (controller == view.controllers) continue;
    TRY(sys::check(::symlinkat(view.controllers.c_str(), hierarchies.get(), std::string(controller).c_str()),
                   "link the {} controller", controller));
  }
  return {};
}

// Only a path that does not exist is excused.
template <class Restrict>
Result<> for_each_present(const NewRoot& root, std::span<const std::string> paths, Restrict apply) {
  for (const std::string& path : paths) {
    auto target = sys::open_in_root(root.fd(), path);
    if (failed_with(target, ENOENT) || failed_with(target, ENOTDIR)) continue;
    if (auto applied = target.and_then(apply); !applied) return prefixed(quote(path), std::move(applied.error()));
  }
  return {};
}

}  // namespace

Result<sys::Fd> new_proc() {
  // Hides the guardian, whose entry would show the engine's network even though it is non-dumpable.
  return sys::new_file_system("proc", std::array{sys::FileSystemOption{"hidepid", "ptraceable"}}, kInert);
}

Result<> mount_proc(NewRoot& root, sys::BorrowedFd proc) { return attach_in(root, root.fd(), "proc", proc, kInert); }

Result<sys::Fd> new_devpts(const std::string& mount_label) {
  std::vector<sys::FileSystemOption> options{{"ptmxmode", "0666"}, {"mode", "0620"}};
  if (!mount_label.empty()) options.push_back({"context", mount_label});
  options.push_back({"gid", "5"});
  auto devpts = sys::new_file_system("devpts", options, kNoPrograms);
  if (!failed_with(devpts, EINVAL)) return devpts;
  options.pop_back();  // the user namespace does not map the group tty
  return sys::new_file_system("devpts", options, kNoPrograms);
}

Result<Devices> mount_dev(NewRoot& root, sys::Fd devpts) {
  Devices devices{.devpts = std::move(devpts)};
  TRY_ASSIGN(devices.folder, root.new_labelled("tmpfs", {{"mode", "755"}, {"size", "64k"}}, kNoPrograms));
  const sys::BorrowedFd folder = devices.folder;
  TRY(attach_in(root, root.fd(), "dev", folder, kNoPrograms | MOUNT_ATTR_RDONLY));
  for (const Device& device : kDevices) TRY(make_device(root, folder, device));
  for (const auto& [name, target] : kDeviceLinks) {
    TRY(sys::check(::symlinkat(target, folder.get(), name), "link /dev/{}", name));
  }
  TRY_ASSIGN(devices.null_device, sys::open_beneath(folder, "null"));
  TRY(attach_in(root, folder, "pts", devices.devpts, kNoPrograms));
  TRY_ASSIGN(const sys::Fd queues, sys::new_file_system("mqueue", {}, kInert));
  TRY(attach_in(root, folder, "mqueue", queues, kInert));
  return devices;
}

Result<> mount_console(NewRoot& root, const Devices& devices, sys::BorrowedFd terminal) {
  TRY_ASSIGN(const sys::Fd point, make_in_root(devices.folder, "console", Shape::kFile));
  return root.attach_read_only_copy(terminal, point, kNoPrograms);
}

Result<sys::Fd> new_sysfs() { return sys::new_file_system("sysfs", {}, kInert | MOUNT_ATTR_RDONLY); }

Result<> mount_sys(NewRoot& root, sys::BorrowedFd sysfs) {
  TRY_ASSIGN(const sys::Fd point, make_real_folder(root.fd(), "sys"));
  return sys::attach_tree(sysfs, point);
}

Result<> mount_cgroups(NewRoot& root, sys::BorrowedFd sysfs, std::span<const cgroup::View> views) {
  TRY_ASSIGN(const sys::Fd point, sys::open_beneath(sysfs, "fs/cgroup"));
  if (views.size() == 1 && views.front().controllers.empty()) return sys::attach_tree(views.front().folder, point);
  TRY_ASSIGN(const sys::Fd hierarchies, root.new_labelled("tmpfs", {{"mode", "755"}, {"size", "4k"}}, kInert));
  TRY(root.attach(hierarchies, point, kInert | MOUNT_ATTR_RDONLY));
  for (const cgroup::View& view : views) {
    if (!view.controllers.empty()) TRY(mount_v1_view(hierarchies, view));
  }
  return {};
}

Result<> restrict_paths(NewRoot& root, const harden::FileSystem& file_system, Masks& masks) {
  TRY(for_each_present(root, file_system.read_only_paths, [&](const sys::Fd& target) -> Result<> {
    if (root.path_of(target) == "/") return {};  // it is sealed, and a mount on it would be left behind
    return root.attach_read_only_copy(target, target, MOUNT_ATTR_NOSUID);
  }));
  TRY(for_each_present(root, file_system.masked_paths, [&](const sys::Fd& target) { return masks.cover(target); }));
  for (const uint64_t id : masks.device_mounts()) root.ledger().enter(id, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID);
  return {};
}

}  // namespace cordon::launch
