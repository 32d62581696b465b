#pragma once

#include <cordon/cordon.h>

#include <array>
#include <initializer_list>
#include <span>

#include "base/units.h"
#include "sys/fd.h"

// The `cordon` process, started from a host whose threads, signals and descriptors may be in any state.
namespace cordon::client {

Result<std::string> find_program(const Options& options);

// Files in memory need no writer, so nothing can block on them or raise SIGPIPE.
Result<sys::Fd> make_memory_file();
Result<sys::Fd> make_sealed_file(std::string_view content);

// Appends "--" and the command.
Result<> append_command(std::vector<std::string>& words, std::span<const std::string> command);

struct Ended {
  Captured out, err;
  std::optional<int> status;  // absent when the host ignores SIGCHLD, or reaps children that are not its own
};

class Child {
 public:
  static constexpr size_t kMostFiles = 2;

  // `words` are the arguments. `files` become descriptors 3 and up, and no other descriptor of the host's is passed.
  static Result<Child> spawn(std::vector<std::string> words, std::initializer_list<sys::BorrowedFd> files,
                             const Options& options);

  Child(Child&&) = default;
  // Kills and reaps a process that was not collected.
  ~Child();

  // Reads the output until the process has ended. Call it once.
  Result<Ended> collect();

  // Another thread may call this meanwhile. False when the process is gone.
  bool signal(int number) const;  // NOLINT(modernize-use-nodiscard)

 private:
  Child() = default;
  Result<> adopt(pid_t pid);
  std::optional<int> reap();

  sys::Fd pidfd_;  // empty if the process was gone before it could be opened
  std::array<sys::Fd, 2> outputs_;
  size_t output_limit_ = 0;
  bool is_reaped_ = false;
};

// Why a `cordon` that gave no answer ended, in its own words where it left any.
std::string complaint_of(const Ended& ended);

}  // namespace cordon::client
