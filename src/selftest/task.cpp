#include "selftest/task.h"

#include <sys/mman.h>

#include <algorithm>
#include <csignal>

#include "base/text.h"
#include "sys/file.h"

namespace cordon::selftest {
namespace {

constexpr Duration kPatience = seconds(90);

// A file, since a process that is left behind would hold a pipe open.
Result<sys::Fd> make_capture() { return sys::check_fd(::memfd_create("output", MFD_CLOEXEC), "make a file in memory"); }

Result<> become(const Words& command, const std::string& folder, sys::BorrowedFd output, sys::BorrowedFd errors) {
  TRY(sys::check(::dup2(errors.get(), STDERR_FILENO), "redirect the errors"));
  TRY(sys::check(::dup2(output.get(), STDOUT_FILENO), "redirect the output"));
  TRY_ASSIGN(const sys::Fd nothing, sys::open("/dev/null", O_RDONLY));
  TRY(sys::check(::dup2(nothing.get(), STDIN_FILENO), "redirect the input"));
  TRY(sys::check(::chdir(folder.c_str()), "enter {}", folder));
  TRY(sys::reset_signals());
  ::umask(022);
  const auto words = sys::argument_vector(command);
  return sys::check(::execvp(words[0], words.data()), "run {}", command[0]);
}

}  // namespace

int error_in_child(int (*call)()) {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(error_of(call()));
  return child < 0 ? errno : sys::wait_for_exit(child).value_or(ECHILD);
}

std::string Ending::summary() const {
  std::vector<std::string_view> lines = split(errors, '\n');
  std::erase_if(lines, [](std::string_view line) { return line.find(" --help'") != std::string_view::npos; });
  // Docker follows its error with a record of its own log.
  if (lines.size() > 1 && lines.back().starts_with("time=")) lines.pop_back();
  return cordon::format("status {}{}{}", status, lines.empty() ? "" : ": ", lines.empty() ? "" : trim(lines.back()));
}

Task::Task(const Words& command, const std::string& folder)
    : give_up_at_{sys::time_since_boot().nanoseconds + kPatience.nanoseconds}, started_(start(command, folder)) {}

Result<> Task::start(const Words& command, const std::string& folder) {
  TRY_ASSIGN(output_, make_capture());
  TRY_ASSIGN(errors_, make_capture());
  TRY_ASSIGN(child_, sys::fork_with());
  if (child_.pid != 0) return {};
  std::ignore = sys::write_all(errors_, become(command, folder, output_, errors_).error().message);
  ::_exit(127);
}

Result<Ending> Task::wait() {
  TRY(Result<>(started_));
  const Duration left{std::max<int64_t>(give_up_at_.nanoseconds - sys::time_since_boot().nanoseconds, 0)};
  TRY_ASSIGN(const bool in_time, sys::wait_readable(child_.pidfd, left));
  if (!in_time) TRY(sys::send_signal(child_.pidfd, SIGKILL));
  Ending ending;
  TRY_ASSIGN(ending.status, sys::wait_for_exit(child_.pid));
  TRY_ASSIGN(ending.output, sys::read_file(sys::kCwd, sys::proc_path(output_)));
  TRY_ASSIGN(ending.errors, sys::read_file(sys::kCwd, sys::proc_path(errors_)));
  if (!in_time) ending.errors += "\nit did not end within " + kPatience.text();
  return ending;
}

Ending Task::finish() {
  Result<Ending> ending = wait();
  return ending ? std::move(*ending) : Ending{.errors = ending.error().message};
}

}  // namespace cordon::selftest
