#include "ops/report_file.h"

#include <poll.h>

#include "base/path.h"
#include "base/text.h"
#include "report/report_json.h"
#include "sys/file.h"

namespace cordon::ops {
namespace {

std::optional<int> descriptor_named(std::string_view path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  const std::string_view folder = path::parent(path);
  return folder == "/dev/fd" || folder == "/proc/self/fd" ? parse_integer<int>(path::name(path)) : std::nullopt;
}

std::string folder_of(std::string_view path) {
  const std::string_view parent = path::parent(path);
  return parent.empty() ? "." : std::string(parent);
}

// A reader that the shell has just started may need a moment. A FIFO that an earlier workload left never gets one.
Result<sys::Fd> open_stream(sys::BorrowedFd folder, const std::string& name) {
  constexpr int kPauses = 200;
  constexpr int kPauseMilliseconds = 10;
  for (int pause = 0; pause < kPauses; ++pause) {
    auto stream = sys::open_at(folder, name, O_WRONLY | O_NONBLOCK | O_NOFOLLOW);
    if (stream) TRY(sys::check(::fcntl(stream->get(), F_SETFL, 0), "wait for its reader"));
    if (!failed_with(stream, ENXIO)) return stream;
    ::poll(nullptr, 0, kPauseMilliseconds);
  }
  return fail("nothing reads it; start its reader first");
}

}  // namespace

Result<ReportFile> ReportFile::open(const std::string& path) {
  ReportFile file(path);
  TRY(in_context("--report " + quote(path), file.prepare()));
  return file;
}

Result<> ReportFile::prepare() {
  if (const auto number = descriptor_named(path_)) {
    const int flags = ::fcntl(*number, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) return fail("that descriptor is not open for writing");
    TRY_ASSIGN(stream_, sys::duplicate(sys::BorrowedFd(*number)));
    return {};
  }
  const std::string name(path::name(path_));
  TRY_ASSIGN(folder_, sys::open(folder_of(path_), O_PATH | O_DIRECTORY));
  sys::Status status{};
  const bool exists = ::fstatat(folder_.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0;
  if (name.empty() || (exists && S_ISDIR(status.st_mode))) return fail("name a file, not a folder");
  if (exists && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode))) {
    TRY_ASSIGN(stream_, open_stream(folder_, name));
    return {};
  }
  if (exists && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)) return fail("name a file, a FIFO or /dev/fd/N");
  TRY(sys::check(::faccessat(folder_.get(), ".", W_OK, AT_EACCESS), "write in its folder"));
  // Or an earlier run's report would pass for this one's, if we were killed.
  return exists ? sys::check(::unlinkat(folder_.get(), name.c_str(), 0), "remove the earlier file") : Result<>();
}

Result<> ReportFile::write(const report::Report& report) const {
  const std::string text = report::encode(report, json::Writer::Layout::kIndented) + "\n";
  return in_context("--report " + quote(path_), stream_ ? sys::write_all(stream_, text) : replace(text));
}

Result<> ReportFile::replace(std::string_view text) const {
  const std::string name(path::name(path_));
  if (auto written = sys::replace_file(folder_, name, text, 0600); !written) {
    ::unlinkat(folder_.get(), name.c_str(), 0);  // what is there is not ours
    return written;
  }
  TRY_ASSIGN(const sys::Status held, sys::status_of(folder_));
  sys::Status named{};
  if (::stat(folder_of(path_).c_str(), &named) == 0 && sys::inode_of(named) == sys::inode_of(held)) return {};
  return fail("its folder was moved during the run, so do not trust what has that name; see `cordon report --last`");
}

}  // namespace cordon::ops
