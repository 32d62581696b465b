#include "sys/mount.h"

#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#include "base/text.h"

namespace cordon::sys {
namespace {

unsigned depth_flag(Depth depth) { return depth == Depth::kAll ? AT_RECURSIVE : 0; }

Result<> change_tree(BorrowedFd tree, mount_attr change, Depth depth) {
  // The access-time modes are one field, which must be cleared to be set.
  if ((change.attr_set & MOUNT_ATTR__ATIME) != 0) change.attr_clr = MOUNT_ATTR__ATIME;
  return check(::syscall(SYS_mount_setattr, tree.get(), "", AT_EMPTY_PATH | depth_flag(depth), &change, sizeof change),
               "set mount attributes");
}

}  // namespace

Result<Fd> new_file_system(const char* type, std::span<const FileSystemOption> options, uint64_t attributes) {
  TRY_ASSIGN(const Fd context, check_fd(::syscall(SYS_fsopen, type, FSOPEN_CLOEXEC), "open the {} file system", type));
  TRY(check(::syscall(SYS_fsconfig, context.get(), FSCONFIG_SET_STRING, "source", type, 0), "name the {} file system",
            type));
  for (const auto& [key, value] : options) {
    if (::syscall(SYS_fsconfig, context.get(), value.empty() ? FSCONFIG_SET_FLAG : FSCONFIG_SET_STRING, key.c_str(),
                  value.empty() ? nullptr : value.c_str(), 0) < 0) {
      const int code = errno;
      return fail_with(code, "set the {} option {} to {}", type, quote(key), quote(value));
    }
  }
  TRY(check(::syscall(SYS_fsconfig, context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0), "make the {} file system",
            type));
  return check_fd(::syscall(SYS_fsmount, context.get(), FSMOUNT_CLOEXEC, static_cast<unsigned>(attributes)), "mount {}",
                  type);
}

Result<Fd> clone_tree(BorrowedFd source, Depth depth) {
  const unsigned flags = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | depth_flag(depth);
  return check_fd(::syscall(SYS_open_tree, source.get(), "", flags), "copy a mount");
}

Result<> add_attributes(BorrowedFd tree, uint64_t attributes, Depth depth) {
  return change_tree(tree, {.attr_set = attributes}, depth);
}

Result<> remove_attributes(BorrowedFd mount, uint64_t attributes) {
  return change_tree(mount, {.attr_clr = attributes}, Depth::kTop);
}

Result<> isolate_tree(BorrowedFd tree, uint64_t attributes) {
  return change_tree(tree, {.attr_set = attributes, .propagation = MS_PRIVATE}, Depth::kAll);
}

Result<> map_ids(BorrowedFd tree, BorrowedFd user_namespace, Depth depth) {
  return change_tree(tree, {.attr_set = MOUNT_ATTR_IDMAP, .userns_fd = static_cast<uint64_t>(user_namespace.get())},
                     depth);
}

Result<> attach_tree(BorrowedFd tree, BorrowedFd target) {
  return check(
      ::syscall(SYS_move_mount, tree.get(), "", target.get(), "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH),
      "attach a mount");
}

Result<uint64_t> mount_id_of(BorrowedFd fd) {
  struct statx status {};
  TRY(check(::statx(fd.get(), "", AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW, STATX_MNT_ID, &status), "identify a mount"));
  return status.stx_mnt_id;
}

Result<uint64_t> file_system_type(BorrowedFd fd) {
  struct statfs status {};
  TRY(check(::fstatfs(fd.get(), &status), "identify a file system"));
  return status.f_type;
}

Result<> pivot_root(BorrowedFd root) {
  constexpr int kDetach = 2;  // MNT_DETACH, whose header clashes with the kernel's under older libcs
  TRY(check(::fchdir(root.get()), "enter the new root"));
  // The old root lands on top of the new, so the image needs no folder for it.
  TRY(check(::syscall(SYS_pivot_root, ".", "."), "change the root"));
  TRY(check(::syscall(SYS_umount2, ".", kDetach), "detach the host's root"));
  return check(::chdir("/"), "enter the new root");
}

}  // namespace cordon::sys
