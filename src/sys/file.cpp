#include "sys/file.h"

#include <dirent.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>

#include "base/path.h"
#include "base/text.h"

namespace cordon::sys {
namespace {

Failure fail_on(std::string_view action, std::string_view path) {
  const int code = errno;
  return fail_with(code, "{} {}", action, quote(path));
}

template <class T>
Result<T> naming(std::string_view path, Result<T> result) {
  if (!result) return prefixed(quote(path), std::move(result.error()));
  return result;
}

// 0 when only reading can tell.
uint64_t bytes_left_in(BorrowedFd fd) {
  const Result<Status> status = status_of(fd);
  const off_t position = ::lseek(fd.get(), 0, SEEK_CUR);
  return status && S_ISREG(status->st_mode) && position >= 0 ? std::max<off_t>(status->st_size - position, 0) : 0;
}

}  // namespace

Result<Fd> open_at(BorrowedFd folder, const std::string& path, int flags, mode_t mode) {
  const int fd = ::openat(folder.get(), path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode);
  if (fd < 0) return fail_on("open", path);
  return Fd(fd);
}

Result<Fd> open_resolved(BorrowedFd folder, const std::string& path, int flags, uint64_t resolve) {
  const open_how how{.flags = static_cast<uint64_t>(flags | O_CLOEXEC), .mode = 0, .resolve = resolve};
  // A mount or rename anywhere on the host interrupts a walk through "..".
  constexpr int kAttempts = 1000;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const long fd = ::syscall(SYS_openat2, folder.get(), path.c_str(), &how, sizeof how);
    if (fd >= 0) return Fd(static_cast<int>(fd));
    if (errno != EAGAIN) break;
  }
  return fail_on("open", path);
}

Result<Fd> open_in_root(BorrowedFd root, const std::string& path, int flags) {
  return open_resolved(root, path.empty() ? "." : path, flags, RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS);
}

Result<Fd> open_beneath(BorrowedFd folder, std::string_view path, int flags) {
  constexpr uint64_t kResolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS;
  Fd reached;
  while (path.size() >= PATH_MAX) {
    const size_t slash = path.rfind('/', PATH_MAX - 1);
    if (slash == std::string_view::npos) return fail_with(ENAMETOOLONG, "open {}", quote(path));
    TRY_ASSIGN(reached, open_resolved(folder, std::string(path.substr(0, slash)), O_PATH | O_DIRECTORY, kResolve));
    folder = reached;
    path.remove_prefix(slash + 1);
  }
  return open_resolved(folder, path.empty() ? "." : std::string(path), flags | O_NOFOLLOW, kResolve);
}

std::string proc_path(BorrowedFd fd) { return "/proc/self/fd/" + std::to_string(fd.get()); }

Result<std::string> path_of(BorrowedFd fd) { return read_link(kCwd, proc_path(fd)); }

Result<std::string> read_link(BorrowedFd folder, const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t size = ::readlinkat(folder.get(), path.c_str(), target.data(), target.size());
  if (size < 0) return fail_on("read the link", path);
  return std::string(target.data(), size);
}

Result<Status> status_of(BorrowedFd fd) {
  Status status{};
  TRY(check(::fstat(fd.get(), &status), "inspect a file"));
  return status;
}

Result<> expect_inode(BorrowedFd fd, InodeId expected) {
  TRY_ASSIGN(const Status status, status_of(fd));
  if (inode_of(status) != expected) return fail("it was replaced while the container was starting; try again");
  return {};
}

Result<std::string> read_all(BorrowedFd fd, Bytes limit) {
  std::string data;
  std::array<char, 32 * 1024> chunk;
  while (true) {
    const ssize_t size = retry_interrupted([&] { return ::read(fd.get(), chunk.data(), chunk.size()); });
    TRY(check(size, "read"));
    if (size == 0) return data;
    uint64_t known = data.size() + size;
    // A large file is refused unread, or gets its memory in one piece. A small one costs no call for that.
    if (data.empty() && size == std::ssize(chunk)) known = std::max(known, size + bytes_left_in(fd));
    if (known > limit.count) return Failure(Error{"it is larger than " + limit.text(), EFBIG});
    if (data.empty()) data.reserve(known);
    data.append(chunk.data(), size);
  }
}

Result<std::string> read_file(BorrowedFd folder, const std::string& path, Bytes limit) {
  TRY_ASSIGN(const Fd file, open_at(folder, path, O_RDONLY));
  return naming(path, read_all(file, limit));
}

Result<std::string> read_regular_file(BorrowedFd path_fd, Bytes limit) {
  TRY_ASSIGN(const Status status, status_of(path_fd));
  if (!S_ISREG(status.st_mode)) return Failure(Error{"it is not a regular file", EINVAL});
  TRY_ASSIGN(const Fd file, open(proc_path(path_fd), O_RDONLY | O_NONBLOCK));
  return read_all(file, limit);
}

Result<> write_all(BorrowedFd fd, std::string_view data) {
  while (!data.empty()) {
    const ssize_t size = retry_interrupted([&] { return ::write(fd.get(), data.data(), data.size()); });
    TRY(check(size, "write"));
    data.remove_prefix(size);
  }
  return {};
}

Result<> write_file(BorrowedFd folder, const std::string& path, std::string_view data) {
  TRY_ASSIGN(const Fd file, open_at(folder, path, O_WRONLY));
  return naming(path, write_all(file, data));
}

Result<> replace_file(BorrowedFd folder, const std::string& path, std::string_view data, mode_t mode) {
  const std::string draft = path::join(path::parent(path), cordon::format(".{}.{}", path::name(path), ::getpid()));
  constexpr int kFlags = O_WRONLY | O_CREAT | O_EXCL;
  auto file = open_at(folder, draft, kFlags, mode);
  // A killed process that had this pid may have left its draft.
  if (failed_with(file, EEXIST) && ::unlinkat(folder.get(), draft.c_str(), 0) == 0) {
    file = open_at(folder, draft, kFlags, mode);
  }
  if (!file) return forward_failure(file.error());
  auto written = naming(path, write_all(*file, data));
  if (written && ::renameat(folder.get(), draft.c_str(), folder.get(), path.c_str()) < 0) {
    written = fail_on("replace", path);
  }
  if (!written) ::unlinkat(folder.get(), draft.c_str(), 0);
  return written;
}

Result<> make_folders(const std::string& path, mode_t mode) {
  if (::mkdir(path.c_str(), mode) == 0 || errno == EEXIST) return {};
  const std::string parent(path::parent(path));
  if (errno != ENOENT || parent.empty()) return fail_on("make the folder", path);
  TRY(make_folders(parent, mode));
  if (::mkdir(path.c_str(), mode) == 0 || errno == EEXIST) return {};
  return fail_on("make the folder", path);
}

Result<std::vector<std::string>> list_folder(BorrowedFd folder) {
  TRY_ASSIGN(const Fd listing, open_at(folder, ".", O_RDONLY | O_DIRECTORY));
  std::vector<std::string> names;
  alignas(dirent64) std::array<char, 8192> entries;
  while (true) {
    const ssize_t size = ::getdents64(listing.get(), entries.data(), entries.size());
    TRY(check(size, "list a folder"));
    if (size == 0) return names;
    for (ssize_t offset = 0; offset < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + offset);
      if (const std::string_view name = entry->d_name; name != "." && name != "..") names.emplace_back(name);
      offset += entry->d_reclen;
    }
  }
}

}  // namespace cordon::sys
