#pragma once

#include <linux/mount.h>

#include <span>
#include <string>

#include "sys/fd.h"

// The mount API that works on descriptors. A "tree" is a mount and those under it; attributes are MOUNT_ATTR_ flags.
namespace cordon::sys {

struct FileSystemOption {
  std::string key;
  std::string value;  // empty for a flag
};

// A new file system, mounted nowhere yet.
Result<Fd> new_file_system(const char* type, std::span<const FileSystemOption> options, uint64_t attributes);

enum class Depth { kTop, kAll };

// A detached copy of what `source` names. A descriptor of a link gives the link.
Result<Fd> clone_tree(BorrowedFd source, Depth depth = Depth::kAll);

Result<> add_attributes(BorrowedFd tree, uint64_t attributes, Depth depth = Depth::kAll);

Result<> remove_attributes(BorrowedFd mount, uint64_t attributes);

// Also stops mounts from arriving in the tree or leaving it.
Result<> isolate_tree(BorrowedFd tree, uint64_t attributes);

// Only for a detached tree.
Result<> map_ids(BorrowedFd tree, BorrowedFd user_namespace, Depth depth);

Result<> attach_tree(BorrowedFd tree, BorrowedFd target);
Result<uint64_t> mount_id_of(BorrowedFd fd);

// The file system's magic number.
Result<uint64_t> file_system_type(BorrowedFd fd);

// Makes `root` the root of this mount namespace, and detaches the old one.
Result<> pivot_root(BorrowedFd root);

}  // namespace cordon::sys
