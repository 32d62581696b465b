#include "install/change.h"

#include <linux/limits.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cstdio>

#include "base/path.h"
#include "base/text.h"
#include "sys/file.h"

namespace cordon::install {
namespace {

constexpr mode_t kNewFileMode = 0644;

// They hold the access control list and the SELinux label.
Result<> copy_attributes(sys::BorrowedFd from, sys::BorrowedFd to) {
  std::string names(XATTR_LIST_MAX, '\0');
  std::string value(XATTR_SIZE_MAX, '\0');
  const ssize_t listed = ::flistxattr(from.get(), names.data(), names.size());
  if (listed < 0 && errno == ENOTSUP) return {};
  TRY(sys::check(listed, "list the attributes"));
  names.resize(listed);
  for (const std::string_view name : split(names, '\0')) {
    if (name == "security.ima" || name == "security.evm") continue;  // digests of the old content
    const std::string key(name);
    const ssize_t size = ::fgetxattr(from.get(), key.c_str(), value.data(), value.size());
    TRY(sys::check(size, "read the attribute {}", quote(name)));
    TRY(sys::check(::fsetxattr(to.get(), key.c_str(), value.data(), size, 0), "keep the attribute {}", quote(name)));
  }
  return {};
}

Result<> fill(sys::BorrowedFd file, std::string_view text, sys::BorrowedFd model) {
  TRY(sys::write_all(file, text));
  mode_t mode = kNewFileMode;
  if (model) {
    TRY_ASSIGN(const sys::Status status, sys::status_of(model));
    TRY(sys::check(::fchown(file.get(), status.st_uid, status.st_gid), "keep the owner"));
    TRY(copy_attributes(model, file));
    mode = status.st_mode & 07777;
  }
  TRY(sys::check(::fchmod(file.get(), mode), "set the mode"));
  return sys::check(::fsync(file.get()), "flush");
}

// A new file that is like `model`, if there is one. It is whole and on the disk, or gone.
Result<> create(const std::string& path, std::string_view text, sys::BorrowedFd model) {
  TRY_ASSIGN(const sys::Fd file, sys::open(path, O_WRONLY | O_CREAT | O_EXCL, 0600));
  Result<> filled = in_context(quote(path), fill(file, text, model));
  if (!filled) ::unlink(path.c_str());
  return filled;
}

Result<std::string> back_up(const Change& change, sys::BorrowedFd original) {
  if (change.backup_folder.empty()) return "";
  for (int number = 1;; ++number) {
    const std::string name = cordon::format("{}.cordon-backup-{}", path::name(change.path), number);
    std::string backup = path::join(change.backup_folder, name);
    Result<> created = create(backup, *change.before, original);
    if (created) return backup;
    if (!failed_with(created, EEXIST)) return forward_failure(created.error());
  }
}

Result<> replace(const std::string& file, std::string_view text, sys::BorrowedFd model) {
  const std::string draft = path::join(path::parent(file), cordon::format(".cordon-draft-{}", ::getpid()));
  TRY(create(draft, text, model));
  Result<> renamed = sys::check(::rename(draft.c_str(), file.c_str()), "replace the file");
  if (!renamed) ::unlink(draft.c_str());
  return renamed;
}

Result<> create_with_folders(const std::string& file, std::string_view text) {
  const mode_t mask = ::umask(022);  // rootless Podman reads the system's drop-ins too
  Result<> made = sys::make_folders(std::string(path::parent(file)), 0755);
  ::umask(mask);
  TRY(made);
  return replace(file, text, {});
}

std::vector<std::string_view> lines_of(const Content& content) {
  std::vector<std::string_view> lines;
  for (std::string_view rest = content ? std::string_view(*content) : ""; !rest.empty();) {
    lines.push_back(take_until(rest, '\n'));
    if (lines.back().ends_with('\r')) lines.back().remove_suffix(1);
  }
  return lines;
}

std::string shown(char sign, std::string_view line) {
  const size_t indent = std::min(line.find_first_not_of('\t'), line.size());
  return cordon::format("{}{}{}\n", sign, line.substr(0, indent), printable(line.substr(indent)));
}

}  // namespace

Result<Content> read_settings(const std::string& path) {
  Result<sys::Fd> file = sys::open(path, O_PATH);
  if (failed_with(file, ENOENT)) {
    if (sys::read_link(sys::kCwd, path)) return fail("{} is a link to nothing; repair or remove it", quote(path));
    return Content();
  }
  if (!file) return forward_failure(file.error());
  TRY_ASSIGN(Content text, in_context(quote(path), sys::read_regular_file(*file, mebibytes(1))));
  return text;
}

Result<std::string> apply(const Change& change) {
  TRY_ASSIGN(const Content now, read_settings(change.path));
  if (now != change.before) return fail("another program has just changed it; try again");
  if (!change.before) {
    TRY(create_with_folders(change.path, *change.after));
    return "";
  }
  TRY_ASSIGN(const sys::Fd original, sys::open(change.path, O_RDONLY));
  TRY_ASSIGN(const std::string target, sys::path_of(original));
  TRY_ASSIGN(std::string backup, back_up(change, original));
  Result<> done = change.after ? replace(target, *change.after, original)
                               : sys::check(::unlink(change.path.c_str()), "remove the file");
  if (!done) ::unlink(backup.c_str());
  TRY(done);
  return backup;
}

// A change is always to one run of lines.
std::string difference(const Change& change) {
  std::vector<std::string_view> going = lines_of(change.before);
  std::vector<std::string_view> coming = lines_of(change.after);
  const auto same = std::ranges::mismatch(going, coming).in1 - going.begin();
  going.erase(going.begin(), going.begin() + same);
  coming.erase(coming.begin(), coming.begin() + same);
  while (!going.empty() && !coming.empty() && going.back() == coming.back()) {
    going.pop_back();
    coming.pop_back();
  }
  std::string text;
  for (const std::string_view line : going) text += shown('-', line);
  for (const std::string_view line : coming) text += shown('+', line);
  return text;
}

std::string_view line_ending(std::string_view text) {
  return text.find("\r\n") == std::string_view::npos ? "\n" : "\r\n";
}

}  // namespace cordon::install
