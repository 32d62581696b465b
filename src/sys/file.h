#pragma once

#include <sys/stat.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/identity.h"
#include "base/units.h"
#include "sys/fd.h"

// Every descriptor that these return is close-on-exec.
namespace cordon::sys {

using Status = struct ::stat;

Result<Fd> open_at(BorrowedFd folder, const std::string& path, int flags, mode_t mode = 0);
inline Result<Fd> open(const std::string& path, int flags, mode_t mode = 0) { return open_at(kCwd, path, flags, mode); }

// openat2; `resolve` holds its RESOLVE_ flags.
Result<Fd> open_resolved(BorrowedFd folder, const std::string& path, int flags, uint64_t resolve);

// Follows links as if `root` were "/", and never a magic link.
Result<Fd> open_in_root(BorrowedFd root, const std::string& path, int flags = O_PATH);

// Follows no link at all: with O_PATH, a link at the end is itself opened. The path may be longer than PATH_MAX.
Result<Fd> open_beneath(BorrowedFd folder, std::string_view path, int flags = O_PATH);

// "/proc/self/fd/N", for calls that take only a path.
std::string proc_path(BorrowedFd fd);
Result<std::string> path_of(BorrowedFd fd);
Result<std::string> read_link(BorrowedFd folder, const std::string& path);

Result<Status> status_of(BorrowedFd fd);
inline InodeId inode_of(const Status& status) { return {status.st_dev, status.st_ino}; }
Result<> expect_inode(BorrowedFd fd, InodeId expected);

// Past `limit` these fail with EFBIG.
Result<std::string> read_all(BorrowedFd fd, Bytes limit);
Result<std::string> read_file(BorrowedFd folder, const std::string& path, Bytes limit = mebibytes(1));

// For a file that others may have planted: it must be regular, so no FIFO or device is ever opened.
Result<std::string> read_regular_file(BorrowedFd path_fd, Bytes limit);

Result<> write_all(BorrowedFd fd, std::string_view data);

// Writes to a file that exists, such as a setting of the kernel's.
Result<> write_file(BorrowedFd folder, const std::string& path, std::string_view data);

// Readers see the old content or the new, never a part.
Result<> replace_file(BorrowedFd folder, const std::string& path, std::string_view data, mode_t mode);

Result<> make_folders(const std::string& path, mode_t mode);
Result<std::vector<std::string>> list_folder(BorrowedFd folder);

}  // namespace cordon::sys
