#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <span>
#include <utility>

#include "base/result.h"

namespace cordon::sys {

class BorrowedFd {
 public:
  constexpr BorrowedFd() = default;
  constexpr explicit BorrowedFd(int number) : number_(number) {}
  [[nodiscard]] constexpr int get() const { return number_; }
  constexpr explicit operator bool() const { return number_ != -1; }

 private:
  int number_ = -1;
};

inline constexpr BorrowedFd kCwd{AT_FDCWD};

class Fd {
 public:
  Fd() = default;
  explicit Fd(int number) : number_(number) {}
  Fd(Fd&& other) noexcept : number_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(number_, other.number_);
    other.reset();
    return *this;
  }
  ~Fd() { reset(); }

  [[nodiscard]] int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  void reset() {
    if (number_ >= 0) ::close(release());
  }
  explicit operator bool() const { return number_ >= 0; }
  operator BorrowedFd() const { return BorrowedFd(number_); }

 private:
  int number_ = -1;
};

// Turns a system call's return value into a Result; the pattern gives the action and the object.
template <class... Args>
Result<> check(long returned, fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  if (returned < 0) return fail_errno(pattern, arguments...);
  return {};
}

template <class... Args>
Result<Fd> check_fd(long returned, fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  if (returned < 0) return fail_errno(pattern, arguments...);
  return Fd(static_cast<int>(returned));
}

template <class Call>
auto retry_interrupted(Call call) {
  auto returned = call();
  while (returned < 0 && errno == EINTR) returned = call();
  return returned;
}

struct Pipe {
  Fd reader;
  Fd writer;
};

Result<Pipe> make_pipe();
Result<Fd> duplicate(BorrowedFd fd);

// Closes every descriptor from `first` up that is not in `kept`, which it sorts. It allocates nothing.
Result<> close_all_except(int first, std::span<int> kept);

}  // namespace cordon::sys
