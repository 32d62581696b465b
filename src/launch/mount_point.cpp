#include "launch/mount_point.h"

#include <sys/fsuid.h>

#include "base/path.h"
#include "base/text.h"
#include "sys/file.h"

namespace cordon::launch {
namespace {

constexpr int kMostSteps = 256;          // folders to make and links to follow, for one path
constexpr unsigned kUnmappedId = 65534;  // how an owner outside our user namespace shows

Result<> make_entry(sys::BorrowedFd folder, const std::string& name, Shape shape) {
  const int made = shape == Shape::kFolder ? ::mkdirat(folder.get(), name.c_str(), 0755)
                                           : ::mknodat(folder.get(), name.c_str(), S_IFREG | 0644, 0);
  if (made == 0) return {};
  const int code = errno;
  return fail_with(code, "make {}", quote(name));
}

// What is made in a host's folder stays there, so it must be the owner's to use and to remove. A chown afterwards
// could meet another file of that name.
Result<> make_entry_as_owner(sys::BorrowedFd folder, const std::string& name, Shape shape) {
  TRY_ASSIGN(const sys::Status status, sys::status_of(folder));
  const bool is_shared = (status.st_mode & S_ISVTX) != 0;  // as /tmp is, whose owner may be outside our namespace
  if (is_shared || status.st_uid == ::geteuid() || status.st_uid == kUnmappedId) return make_entry(folder, name, shape);
  const int own_gid = ::setfsgid(status.st_gid == kUnmappedId ? ::getegid() : status.st_gid);
  const int own_uid = ::setfsuid(status.st_uid);
  auto made = make_entry(folder, name, shape);
  ::setfsuid(own_uid);
  ::setfsgid(own_gid);
  // The owner may not write there, or is one that the mount's id map leaves out.
  return failed_with(made, EACCES) || failed_with(made, EOVERFLOW) ? make_entry(folder, name, shape) : made;
}

Result<sys::Fd> make_path(sys::BorrowedFd root, std::string path, Shape shape, int& steps_left) {
  auto found = sys::open_in_root(root, path);
  if (!failed_with(found, ENOENT)) return found;
  if (--steps_left < 0) return Failure(Error{cordon::format("it has over {} missing parts", kMostSteps), ELOOP});
  while (path.ends_with('/')) path.pop_back();
  const std::string parent_path(path::parent(path));
  const std::string name(path::name(path));
  TRY_ASSIGN(const sys::Fd parent, make_path(root, parent_path, Shape::kFolder, steps_left));
  auto made = make_entry_as_owner(parent, name, shape);
  if (!made && !failed_with(made, EEXIST)) return forward_failure(made.error());
  // What exists and cannot be opened is a link to something missing, which is then made inside the root.
  if (const auto target = sys::read_link(parent, name)) {
    return make_path(root, path::join(parent_path, *target), shape, steps_left);
  }
  return sys::open_in_root(root, path);
}

}  // namespace

Result<sys::Fd> make_in_root(sys::BorrowedFd root, const std::string& path, Shape shape) {
  int steps_left = kMostSteps;
  return make_path(root, path, shape, steps_left);
}

Result<sys::Fd> make_real_folder(sys::BorrowedFd parent, const std::string& name) {
  auto folder = sys::open_beneath(parent, name, O_PATH | O_DIRECTORY);
  if (failed_with(folder, ENOENT)) {
    auto made = make_entry(parent, name, Shape::kFolder);
    if (!made && !failed_with(made, EEXIST)) return forward_failure(made.error());
    folder = sys::open_beneath(parent, name, O_PATH | O_DIRECTORY);
  }
  if (failed_with(folder, ENOTDIR) || failed_with(folder, ELOOP)) {
    return fail("the image's /{} is a link or a file; it must be a real folder", name);
  }
  return folder;
}

}  // namespace cordon::launch
