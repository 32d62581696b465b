#include "cli/entry.h"

#include <poll.h>
#include <sys/auxv.h>

#include <array>
#include <climits>
#include <csignal>
#include <new>

#include "base/path.h"
#include "report/run_record.h"
#include "sys/file.h"
#include "sys/places.h"
#include "sys/process.h"

namespace cordon::cli {
namespace {

// Otherwise a file of ours would take the number, and the workload would inherit it.
Result<> fill_standard_fds() {
  std::array<pollfd, 3> standard{{{STDIN_FILENO}, {STDOUT_FILENO}, {STDERR_FILENO}}};
  TRY(sys::check(::poll(standard.data(), standard.size(), 0), "inspect the standard descriptors"));
  for (const pollfd& each : standard) {
    if ((each.revents & POLLNVAL) == 0) continue;
    ::close(each.fd);  // an O_PATH descriptor counts as closed
    TRY(sys::check(::open("/dev/null", O_RDWR), "open /dev/null"));
  }
  return {};
}

// In place of an abort, whose status would read as the workload's.
[[noreturn]] void exit_for_want_of_memory() {
  std::ignore =
      sys::write_all(sys::BorrowedFd(STDERR_FILENO), "cordon: out of memory; raise the limit that it runs under\n");
  ::_exit(report::kStatusFailure);
}

}  // namespace

Result<> enter_process() {
  std::set_new_handler(exit_for_want_of_memory);
  if (::getauxval(AT_SECURE) != 0) {
    return fail("refusing to run set-uid, set-gid or with file capabilities; install the program with mode 0755");
  }
  TRY(fill_standard_fds());
  TRY(sys::expect_outer_uid());
  TRY(sys::reset_signals());
  sigset_t broken_pipe{};
  ::sigaddset(&broken_pipe, SIGPIPE);
  return sys::check(::sigprocmask(SIG_BLOCK, &broken_pipe, nullptr), "block SIGPIPE");
}

Result<std::string> working_folder() {
  std::array<char, PATH_MAX> folder;
  if (::getcwd(folder.data(), folder.size()) == nullptr) return fail_errno("find the current folder");
  return folder.data();
}

Result<std::string> absolute_path(const std::string& path) {
  if (path.empty() || path.starts_with('/')) return path;
  TRY_ASSIGN(const std::string folder, working_folder());
  return path::join(folder, path);
}

Result<> print(std::string_view text) {
  return in_context("standard output", sys::write_all(sys::BorrowedFd(STDOUT_FILENO), text));
}

}  // namespace cordon::cli
