#include "launch/scratch_space.h"

#include <sys/xattr.h>

#include "base/path.h"
#include "harden/destinations.h"
#include "harden/inodes.h"
#include "launch/folder_copy.h"
#include "sys/absence.h"
#include "sys/file.h"
#include "sys/places.h"

namespace cordon::launch {
namespace {

using Options = std::vector<sys::FileSystemOption>;

Options size_options(Bytes size) {
  return {{"size", std::to_string(size.count)}, {"nr_inodes", std::to_string(harden::most_inodes(size))}};
}

Result<sys::Fd> make_folder(sys::BorrowedFd parent, const std::string& name, mode_t mode) {
  TRY(sys::check(::mkdirat(parent.get(), name.c_str(), mode), "make a scratch folder"));
  return sys::open_beneath(parent, name);
}

Result<> set_ownership(sys::BorrowedFd folder, const harden::Ownership& wanted, sys::BorrowedFd image) {
  sys::Status underneath{};
  underneath.st_mode = 01777;
  if (image) {
    TRY_ASSIGN(underneath, sys::status_of(image));
  }
  // EINVAL is an owner that the user namespace does not map.
  if (::fchownat(folder.get(), ".", wanted.uid.value_or(underneath.st_uid), wanted.gid.value_or(underneath.st_gid), 0) <
          0 &&
      errno != EINVAL) {
    return fail_errno("set the owner");
  }
  return sys::check(::fchmodat(folder.get(), ".", wanted.mode.value_or(underneath.st_mode) & 03777, 0), "set the mode");
}

Result<bool> has_content(sys::BorrowedFd image) {
  if (!image) return false;
  TRY_ASSIGN(const auto names, sys::if_unusable(sys::list_folder(image)));
  return !names.empty();
}

// `store` is an empty, attached folder that takes the writes.
Result<sys::Fd> new_layer(const NewRoot& root, sys::BorrowedFd store, sys::BorrowedFd image,
                          const harden::Ownership& ownership, uint64_t attributes) {
  TRY_ASSIGN(const sys::Fd upper, make_folder(store, "upper", 0700));
  TRY_ASSIGN(const sys::Fd work, make_folder(store, "work", 0700));
  TRY(set_ownership(upper, ownership, image));
  const auto with = [&](sys::FileSystemOption last) {
    return root.new_labelled("overlay",
                             {{"lowerdir", sys::proc_path(image)},
                              {"upperdir", sys::proc_path(upper)},
                              {"workdir", sys::proc_path(work)},
                              std::move(last)},
                             attributes);
  };
  // Redirects let the image's folders be renamed. They need attributes that only the host's root may set.
  TRY_ASSIGN(const bool is_hosts, sys::is_hosts_user_namespace());
  return is_hosts ? with({"redirect_dir", "on"}) : with({"userxattr", ""});
}

// In a user namespace, a layer cannot replace the image's folders unless tmpfs takes these, as from Linux 6.6.
bool makes_whole_layers(sys::BorrowedFd store) {
  return sys::is_hosts_user_namespace().value_or(false) ||
         ::setxattr(sys::proc_path(store).c_str(), "user.cordon", "", 0, 0) == 0;
}

// A detached tree that is kept in `store`.
Result<sys::Fd> new_scratch_tree(const NewRoot& root, sys::BorrowedFd store, sys::BorrowedFd image, bool keeps_content,
                                 const harden::Ownership& ownership, uint64_t attributes) {
  sys::Fd copy;
  if (keeps_content) {
    if (makes_whole_layers(store) || !is_small_enough_to_copy(image)) {
      auto layer = new_layer(root, store, image, ownership, attributes);
      if (layer) return layer;
      if (!is_small_enough_to_copy(image)) {
        return fail("lay a layer over the image's folder, which is too large to copy: {}; mount a tmpfs there",
                    layer.error().message);
      }
    }
    TRY_ASSIGN(copy, make_folder(store, "copy", 0700));
    TRY(copy_content(image, copy));
    store = copy;
  }
  TRY(set_ownership(store, ownership, image));
  TRY_ASSIGN(sys::Fd tree, sys::clone_tree(store, sys::Depth::kTop));
  TRY(sys::add_attributes(tree, attributes & ~uint64_t{MOUNT_ATTR_RDONLY}, sys::Depth::kTop));
  return tree;
}

// A default gives way where the image has no place for it, or links it to scratch space or a system folder.
Result<sys::Fd> find_default_point(const NewRoot& root, const std::string& destination) {
  // Nothing may be made in a folder of the host's, to which a link could lead.
  const std::string parent(path::parent(destination));
  TRY_ASSIGN(const sys::Fd above, sys::if_unusable(sys::open_in_root(root.fd(), parent)));
  TRY_ASSIGN(const bool is_hosts, above ? root.lies_on_bind(above) : false);
  if (is_hosts) return sys::Fd();
  auto point = make_in_root(root.fd(), destination, Shape::kFolder);
  if (!point) {
    const int code = point.error().code;
    if (code == EROFS || code == ENOTDIR || code == ELOOP || code == EACCES || code == ENOENT) return sys::Fd();
    return point;
  }
  TRY_ASSIGN(const sys::Status status, sys::status_of(*point));
  TRY_ASSIGN(const std::string place, root.path_of(*point));
  if (!S_ISDIR(status.st_mode)) return sys::Fd();
  if (place == destination) return point;
  TRY_ASSIGN(const bool is_images, root.lies_on_image(*point));
  return !is_images || harden::is_system_folder(place) ? sys::Fd() : std::move(*point);
}

}  // namespace

Result<ScratchSpace> ScratchSpace::make(const harden::FileSystem& file_system, sys::BorrowedFd stage) {
  Options options = size_options(file_system.scratch_size);
  if (!file_system.mount_label.empty()) options.push_back({"context", file_system.mount_label});
  TRY_ASSIGN(sys::Fd top, sys::new_file_system("tmpfs", options, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV));
  TRY(sys::attach_tree(top, stage));
  return ScratchSpace(std::move(top));
}

Result<sys::Fd> ScratchSpace::new_folder(mode_t mode) { return make_folder(top_, std::to_string(names_used_++), mode); }

Result<sys::Fd> ScratchSpace::new_file(std::string_view content) {
  const std::string name = std::to_string(names_used_++);
  TRY_ASSIGN(const sys::Fd file, sys::open_at(top_, name, O_WRONLY | O_CREAT | O_EXCL, 0644));
  TRY(sys::write_all(file, content));
  return sys::open_beneath(top_, name);
}

Result<> ScratchSpace::mount(NewRoot& root, const harden::Scratch& scratch, sys::BorrowedFd image) {
  TRY_ASSIGN(const sys::Fd point, scratch.is_default ? find_default_point(root, scratch.destination)
                                                     : root.mount_point(scratch.destination, Shape::kFolder));
  if (!point) return {};
  TRY_ASSIGN(const sys::Fd folder, new_folder(0700));
  TRY_ASSIGN(const bool keeps_content, scratch.keeps_content ? has_content(image) : false);
  TRY_ASSIGN(const sys::Fd tree,
             new_scratch_tree(root, folder, image, keeps_content, scratch.ownership, scratch.attributes));
  return root.attach(tree, point, scratch.attributes);
}

Result<> ScratchSpace::mount(NewRoot& root, const harden::Tmpfs& tmpfs, sys::BorrowedFd image) {
  TRY_ASSIGN(const sys::Fd point, root.mount_point(tmpfs.destination, Shape::kFolder));
  Options options = size_options(tmpfs.size);
  for (const auto& [key, value] : tmpfs.settings) options.push_back({key, value});
  TRY_ASSIGN(sys::Fd tree, root.new_labelled("tmpfs", std::move(options), tmpfs.attributes));
  TRY_ASSIGN(const bool keeps_content, tmpfs.keeps_content ? has_content(image) : false);
  if (keeps_content) {
    TRY_ASSIGN(const sys::Fd stage, new_folder(0700));
    TRY(sys::attach_tree(tree, stage));
    TRY_ASSIGN(tree, new_scratch_tree(root, tree, image, true, tmpfs.ownership, tmpfs.attributes));
  } else {
    TRY(set_ownership(tree, tmpfs.ownership, image));
  }
  return root.attach(tree, point, tmpfs.attributes);
}

}  // namespace cordon::launch
