#include "launch/folder_copy.h"

#include <linux/openat2.h>

#include "base/text.h"
#include "sys/file.h"

namespace cordon::launch {
namespace {

struct Allowance {
  int64_t bytes = mebibytes(16).count;
  int entries = 10'000;
  int depth = 64;
};

Result<> copy_attributes(sys::BorrowedFd folder, const std::string& name, const sys::Status& status) {
  // EINVAL is an owner that the user namespace does not map.
  if (::fchownat(folder.get(), name.c_str(), status.st_uid, status.st_gid, AT_SYMLINK_NOFOLLOW) < 0 &&
      errno != EINVAL) {
    return fail_errno("set the owner");
  }
  if (!S_ISLNK(status.st_mode))
    TRY(sys::check(::fchmodat(folder.get(), name.c_str(), status.st_mode & 03777, 0), "set the mode"));
  const std::array times{status.st_atim, status.st_mtim};
  return sys::check(::utimensat(folder.get(), name.c_str(), times.data(), AT_SYMLINK_NOFOLLOW), "set the times");
}

Result<> make_copy(sys::BorrowedFd entry, const sys::Status& status, sys::BorrowedFd to, const std::string& name) {
  if (S_ISDIR(status.st_mode)) return sys::check(::mkdirat(to.get(), name.c_str(), 0700), "make it");
  if (S_ISLNK(status.st_mode)) {
    TRY_ASSIGN(const std::string target, sys::read_link(entry, ""));
    return sys::check(::symlinkat(target.c_str(), to.get(), name.c_str()), "make it");
  }
  TRY_ASSIGN(const std::string content, sys::read_regular_file(entry, Bytes{static_cast<uint64_t>(status.st_size)}));
  TRY_ASSIGN(const sys::Fd file, sys::open_at(to, name, O_WRONLY | O_CREAT | O_EXCL, 0600));
  return sys::write_all(file, content);
}

// With no `to`, it only counts.
Result<> visit(sys::BorrowedFd from, sys::BorrowedFd to, Allowance& left) {
  TRY_ASSIGN(const std::vector<std::string> names, sys::list_folder(from));
  --left.depth;
  for (const std::string& name : names) {
    auto entry = sys::open_resolved(from, name, O_PATH | O_NOFOLLOW, RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
    if (failed_with(entry, EXDEV)) continue;
    TRY_ASSIGN(const sys::Status status, entry.and_then(sys::status_of));
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)) continue;
    left.bytes -= status.st_size;
    if (--left.entries < 0 || left.bytes < 0 || left.depth < 0) return fail("it is too large to copy");
    if (to) TRY(in_context(quote(name), make_copy(*entry, status, to, name)));
    if (S_ISDIR(status.st_mode)) {
      TRY_ASSIGN(const sys::Fd copy, to ? sys::open_beneath(to, name) : sys::Fd());
      TRY(visit(*entry, copy, left));
    }
    if (to) TRY(in_context(quote(name), copy_attributes(to, name, status)));
  }
  ++left.depth;
  return {};
}

}  // namespace

bool is_small_enough_to_copy(sys::BorrowedFd folder) {
  Allowance allowance;
  return visit(folder, {}, allowance).has_value();
}

Result<> copy_content(sys::BorrowedFd from, sys::BorrowedFd to) {
  Allowance allowance;
  return in_context("copy the image's content", visit(from, to, allowance));
}

}  // namespace cordon::launch
