#include "launch/hooks.h"

#include <poll.h>
#include <sys/mman.h>

#include <csignal>

#include "base/text.h"
#include "sys/file.h"
#include "sys/parent.h"
#include "sys/process.h"

namespace cordon::launch {
namespace {

constexpr size_t kMostOutputShown = 1000;

// A file rather than a pipe, so that neither side can block on the other.
Result<sys::Fd> file_holding(std::string_view text) {
  TRY_ASSIGN(sys::Fd file, sys::check_fd(::memfd_create("hook", MFD_CLOEXEC), "make a file in memory"));
  TRY(sys::write_all(file, text));
  TRY(sys::check(::lseek(file.get(), 0, SEEK_SET), "rewind a file"));
  return file;
}

std::string start_of(sys::BorrowedFd output) {
  std::string text(kMostOutputShown, '\0');
  text.resize(std::max<ssize_t>(::pread(output.get(), text.data(), text.size(), 0), 0));
  return printable(trim(text));
}

Result<> become_hook(const spec::Hook& hook, sys::BorrowedFd input, sys::BorrowedFd output,
                     const std::function<Result<>()>& before_exec) {
  TRY(sys::check(::dup2(output.get(), STDERR_FILENO), "redirect the output"));
  TRY(sys::check(::dup2(output.get(), STDOUT_FILENO), "redirect the output"));
  TRY(sys::check(::dup2(input.get(), STDIN_FILENO), "redirect the input"));
  TRY(sys::close_all_except(STDERR_FILENO + 1, {}));
  TRY(sys::reset_signals());
  const auto args = sys::argument_vector(hook.args.empty() ? std::span(&hook.path, 1) : std::span(hook.args));
  const auto env = sys::argument_vector(hook.env);
  if (before_exec) TRY(before_exec());
  return sys::check(::execve(hook.path.c_str(), args.data(), env.data()), "execute it");
}

Result<> await_hook(pid_t pid, std::optional<int> timeout_seconds, sys::BorrowedFd container) {
  TRY_ASSIGN(const sys::Fd pidfd, sys::open_child(pid));
  std::array<pollfd, 2> ends{{{pidfd.get(), POLLIN}, {container.get(), POLLIN}}};
  const timespec limit{timeout_seconds.value_or(0), 0};
  const auto wait = [&] { return ::ppoll(ends.data(), ends.size(), timeout_seconds ? &limit : nullptr, nullptr); };
  TRY(sys::check(sys::retry_interrupted(wait), "wait for it"));
  if (ends[0].revents != 0) return {};
  if (ends[1].revents != 0) return fail("the container ended while it ran");
  return fail("it ran past its timeout of {}s", *timeout_seconds);
}

Result<> run_hook(const spec::Hook& hook, std::string_view state, const HookOptions& options) {
  TRY_ASSIGN(const sys::Fd input, file_holding(state));
  TRY_ASSIGN(const sys::Fd output, file_holding(""));
  const pid_t parent = ::getpid();
  const pid_t pid = ::fork();  // clone3 is closed to a confined caller
  TRY(sys::check(pid, "start a process"));
  if (pid == 0) {
    const Result<> failed =
        sys::end_with_parent(parent).and_then([&] { return become_hook(hook, input, output, options.before_exec); });
    static_cast<void>(sys::write_all(sys::BorrowedFd(STDERR_FILENO), failed.error().message));
    ::_exit(1);
  }
  const Result<> in_time = await_hook(pid, hook.timeout_seconds, options.container);
  if (!in_time) ::kill(pid, SIGKILL);
  TRY_ASSIGN(const int status, sys::wait_for_exit(pid));
  TRY(Result<>(in_time));
  if (status != 0) return fail("exit status {}, output: {}", status, start_of(output));
  return {};
}

}  // namespace

Result<> run_hooks(std::string_view kind, std::span<const spec::Hook> hooks, std::string_view state,
                   const HookOptions& options) {
  for (size_t index = 0; index < hooks.size(); ++index) {
    const std::string context = cordon::format("error running hooks.{}[{}] {}", kind, index, quote(hooks[index].path));
    TRY(in_context(context, run_hook(hooks[index], state, options)));
  }
  return {};
}

}  // namespace cordon::launch
