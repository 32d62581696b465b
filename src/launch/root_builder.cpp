#include "launch/root_builder.h"

#include <linux/openat2.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>

#include "base/path.h"
#include "base/text.h"
#include "harden/destinations.h"
#include "launch/bind_mount.h"
#include "plan/hosts_file.h"
#include "sys/absence.h"
#include "sys/file.h"

namespace cordon::launch {
namespace {

constexpr const char* kHosts = "/etc/hosts";
constexpr uint64_t kAlways = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;

Result<sys::Fd> new_empty_root() {
  return sys::new_file_system("tmpfs", std::array<sys::FileSystemOption, 2>{{{"mode", "755"}, {"size", "64k"}}},
                              kAlways);
}

// Opened before anything is mounted, so that a layer shows the image and never another mount.
Result<std::vector<sys::Fd>> open_image_folders(const NewRoot& root, std::span<const harden::Mount> mounts) {
  std::vector<sys::Fd> folders(mounts.size());
  for (size_t i = 0; i < mounts.size(); ++i) {
    if (std::holds_alternative<harden::Bind>(mounts[i])) continue;
    const std::string& destination = harden::destination_of(mounts[i]);
    TRY_ASSIGN(sys::Fd folder, sys::if_unusable(sys::open_in_root(root.fd(), destination, O_PATH | O_DIRECTORY)));
    TRY_ASSIGN(const bool is_images, folder ? root.lies_on_image(folder) : false);
    if (is_images) folders[i] = std::move(folder);
  }
  return folders;
}

// Only in the image: a mount point in one of the caller's folders would stay on the host.
Result<sys::Fd> make_hosts_file(const NewRoot& root) {
  TRY_ASSIGN(const sys::Fd etc, make_real_folder(root.fd(), "etc"));
  TRY_ASSIGN(const bool is_images, root.lies_on_image(etc));
  if (!is_images) return fail("/etc is a mount");
  TRY(sys::check(::mknodat(etc.get(), "hosts", S_IFREG | 0644, 0), "make /etc/hosts"));
  return sys::open_beneath(etc, "hosts");
}

}  // namespace

Result<sys::Fd> prepare_root(sys::BorrowedFd image) {
  struct statvfs status {};
  TRY(sys::check(::fstatvfs(image.get(), &status), "inspect the root"));
  TRY_ASSIGN(sys::Fd tree, sys::clone_tree(image));
  TRY(sys::isolate_tree(tree, MountLedger::kStrictest));
  if ((status.f_flag & ST_RDONLY) == 0) TRY(sys::remove_attributes(tree, MOUNT_ATTR_RDONLY));
  return tree;
}

Result<RootBuilder> RootBuilder::begin(const harden::Container& container, Trees& trees, sys::Fd proc) {
  sys::Fd root_tree = std::move(trees.root);
  const harden::FileSystem& file_system = container.file_system;
  TRY_ASSIGN(const sys::Fd host, sys::open("/", O_PATH));
  TRY(sys::isolate_tree(host, 0));  // before the first mount, which would otherwise reach the host

  // Hooks look for the root at its path. An empty root can be built anywhere.
  const std::string place = root_tree ? file_system.root_path : "/sys";
  TRY_ASSIGN(const sys::Fd stage, sys::open(place, O_PATH | O_DIRECTORY));
  TRY_ASSIGN(ScratchSpace scratch, ScratchSpace::make(file_system, stage));
  if (!root_tree) {
    TRY_ASSIGN(root_tree, new_empty_root());
  }
  TRY(sys::attach_tree(root_tree, stage));
  TRY_ASSIGN(NewRoot root, NewRoot::adopt(std::move(root_tree), file_system.mount_label));

  RootBuilder builder(container, std::move(root), std::move(scratch), std::move(proc));
  TRY(mount_proc(builder.root_, builder.proc_));
  TRY_ASSIGN(builder.sysfs_, trees.sysfs ? std::move(trees.sysfs) : new_sysfs());
  TRY(mount_sys(builder.root_, builder.sysfs_));
  TRY_ASSIGN(sys::Fd devpts, trees.devpts ? std::move(trees.devpts) : new_devpts(file_system.mount_label));
  TRY_ASSIGN(builder.devices_, mount_dev(builder.root_, std::move(devpts)));
  TRY_ASSIGN(sys::Fd empty_folder, builder.scratch_.new_folder(0555));
  builder.masks_.emplace(std::move(builder.devices_.null_device), std::move(empty_folder));
  return builder;
}

Result<> RootBuilder::add_mounts(std::span<const sys::Fd> binds) {
  const std::vector<harden::Mount>& mounts = container_->file_system.mounts;
  TRY_ASSIGN(const std::vector<sys::Fd> image_folders, open_image_folders(root_, mounts));
  for (size_t i = 0; i < mounts.size(); ++i) {
    auto mounted = std::visit(
        [&]<class Kind>(const Kind& mount) {
          if constexpr (std::is_same_v<Kind, harden::Bind>) {
            return add_bind(mount, binds[mount.mount_index]);
          } else {
            return scratch_.mount(root_, mount, image_folders[i]);
          }
        },
        mounts[i]);
    if (!mounted) return prefixed("mount " + quote(harden::destination_of(mounts[i])), std::move(mounted.error()));
  }
  if (container_->invocation) {
    for (const spec::Link& link : container_->invocation->links) TRY(add_link(link));
  }
  TRY(in_context("/etc/hosts", add_hosts_file()));
  TRY(in_context("process.cwd", make_in_root(root_.fd(), container_->process.cwd, Shape::kFolder)));
  return {};
}

Result<> RootBuilder::add_bind(const harden::Bind& bind, sys::BorrowedFd tree) {
  TRY_ASSIGN(const sys::Fd point, root_.mount_point(bind.destination, bind.is_folder ? Shape::kFolder : Shape::kFile));
  TRY_ASSIGN(const std::vector<uint64_t> ids, attach_bind(bind, tree, point, *masks_));
  for (const uint64_t id : ids) root_.ledger().enter(id, bind.attributes, sys::Depth::kAll);
  if (bind.destination == kHosts && !ids.empty()) hosts_mount_id_ = ids.back();
  return {};
}

Result<> RootBuilder::add_link(const spec::Link& link) {
  const std::string label = quote(link.path);
  const std::string name(path::name(link.path));
  TRY_ASSIGN(const sys::Fd folder,
             in_context(label, make_in_root(root_.fd(), std::string(path::parent(link.path)), Shape::kFolder)));
  // One of Cordon's own folders may have the name.
  if (::symlinkat(link.target.c_str(), folder.get(), name.c_str()) == 0 || errno == EEXIST) return {};
  return fail_errno("make the link {}", label);
}

Result<> RootBuilder::add_hosts_file() {
  auto opened = sys::open_in_root(root_.fd(), kHosts);
  if (failed_with(opened, ENOENT)) opened = make_hosts_file(root_);
  TRY_ASSIGN(const sys::Fd point, sys::if_unusable(std::move(opened)));
  if (!point) return {};  // a read-only image that has none
  // We read it with every capability, so the image's link must not lead to /proc or to a private file in a mount.
  TRY_ASSIGN(const uint64_t id, sys::mount_id_of(point));
  if (id != root_.mount_id() && id != hosts_mount_id_) {
    TRY_ASSIGN(const std::string place, sys::if_unusable(root_.path_of(point)));
    if (place != kHosts) return {};
  }
  auto given = sys::read_regular_file(point, mebibytes(1));
  if (!given && sys::is_hosts_trouble(given.error().code)) return forward_failure(given.error());
  if (!given) return {};  // masked, or a block list that a copy would not fit beside
  utsname names{};
  TRY(sys::check(::uname(&names), "read the hostname"));
  auto file = scratch_.new_file(plan::with_loopback_hostname(*given, names.nodename));
  if (!file) return forward_failure(file.error());
  return root_.attach_read_only_copy(*file, point, kAlways);
}

Result<std::string> RootBuilder::read_mount_table() const {
  TRY_ASSIGN(const sys::Fd table,
             sys::open_resolved(proc_, "self/mountinfo", O_RDONLY, RESOLVE_BENEATH | RESOLVE_NO_XDEV));
  return sys::read_all(table, gibibytes(1));
}

Result<> RootBuilder::watch_over(const std::function<Result<>()>& hooks) {
  TRY_ASSIGN(const std::string before, read_mount_table());
  TRY(root_.ledger().remember(before, root_.mount_id()));
  TRY(sys::check(::fchdir(root_.fd().get()), "enter the root"));
  TRY(hooks());
  TRY_ASSIGN(const std::string after, read_mount_table());
  return root_.ledger().expect_unchanged(after);
}

Result<> RootBuilder::enter() {
  TRY(root_.seal());
  TRY(sys::pivot_root(root_.fd()));
  TRY_ASSIGN(const std::string table, read_mount_table());
  return root_.ledger().verify(table);
}

}  // namespace cordon::launch
