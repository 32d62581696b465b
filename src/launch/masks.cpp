#include "launch/masks.h"

#include "sys/file.h"
#include "sys/mount.h"

namespace cordon::launch {

Result<> Masks::cover(sys::BorrowedFd target) {
  TRY_ASSIGN(const sys::Status status, sys::status_of(target));
  const bool is_folder = S_ISDIR(status.st_mode);
  TRY_ASSIGN(const sys::Fd mask, sys::clone_tree(is_folder ? empty_folder_ : null_device_, sys::Depth::kTop));
  TRY(sys::add_attributes(mask, MOUNT_ATTR_RDONLY, sys::Depth::kTop));
  if (!is_folder) {
    TRY_ASSIGN(const uint64_t id, sys::mount_id_of(mask));
    device_mounts_.push_back(id);
  }
  return sys::attach_tree(mask, target);
}

}  // namespace cordon::launch
