#include "launch/new_root.h"

#include "base/path.h"
#include "base/text.h"
#include "sys/file.h"

namespace cordon::launch {

Result<NewRoot> NewRoot::adopt(sys::Fd tree, std::string mount_label) {
  NewRoot root;
  TRY_ASSIGN(root.mount_id_, sys::mount_id_of(tree));
  TRY_ASSIGN(root.path_, sys::path_of(tree));
  root.tree_ = std::move(tree);
  root.mount_label_ = std::move(mount_label);
  return root;
}

Result<sys::Fd> NewRoot::new_labelled(const char* type, std::vector<sys::FileSystemOption> options,
                                      uint64_t attributes) const {
  if (!mount_label_.empty()) options.push_back({"context", mount_label_});
  return sys::new_file_system(type, options, attributes & ~uint64_t{MOUNT_ATTR_RDONLY});
}

Result<sys::Fd> NewRoot::mount_point(const std::string& path, Shape shape) const {
  TRY_ASSIGN(sys::Fd point, make_in_root(tree_, path, shape));
  TRY_ASSIGN(const std::string place, path_of(point));
  if (place == "/" || place == "/dev" || path::within(place, "/dev/pts") || path::within(place, "/proc") ||
      path::within(place, "/sys")) {
    return fail("it leads to {}, which cannot take a mount; choose another destination", quote(place));
  }
  return point;
}

Result<std::string> NewRoot::path_of(sys::BorrowedFd fd) const {
  TRY_ASSIGN(const std::string outside, sys::path_of(fd));
  if (!path::within(outside, path_)) return fail("{} has left the container's root", quote(outside));
  return path::clean(path::relative_to(outside, path_));
}

Result<bool> NewRoot::lies_on_image(sys::BorrowedFd fd) const {
  TRY_ASSIGN(const uint64_t id, sys::mount_id_of(fd));
  return id == mount_id_;
}

Result<bool> NewRoot::lies_on_bind(sys::BorrowedFd fd) const {
  TRY_ASSIGN(const uint64_t id, sys::mount_id_of(fd));
  return id != mount_id_ && !ledger_.is_entered_alone(id);
}

Result<> NewRoot::attach(sys::BorrowedFd tree, sys::BorrowedFd target, uint64_t attributes) {
  TRY_ASSIGN(const uint64_t id, sys::mount_id_of(tree));
  ledger_.enter(id, attributes);
  if ((attributes & MOUNT_ATTR_RDONLY) != 0) {
    TRY_ASSIGN(sys::Fd kept, sys::duplicate(tree));
    to_seal_.push_back(std::move(kept));
  }
  return sys::attach_tree(tree, target);
}

Result<> NewRoot::attach_read_only_copy(sys::BorrowedFd source, sys::BorrowedFd target, uint64_t attributes) {
  TRY_ASSIGN(const sys::Fd copy, sys::clone_tree(source));
  TRY(sys::add_attributes(copy, attributes | MOUNT_ATTR_RDONLY));
  TRY_ASSIGN(const uint64_t id, sys::mount_id_of(copy));
  ledger_.enter(id, attributes | MOUNT_ATTR_RDONLY, sys::Depth::kAll);
  return sys::attach_tree(copy, target);
}

Result<> NewRoot::seal() {
  for (const sys::Fd& mount : std::exchange(to_seal_, {})) {
    TRY(sys::add_attributes(mount, MOUNT_ATTR_RDONLY, sys::Depth::kTop));
  }
  return sys::add_attributes(tree_, MOUNT_ATTR_RDONLY, sys::Depth::kTop);
}

}  // namespace cordon::launch
