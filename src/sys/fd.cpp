#include "sys/fd.h"

#include <algorithm>
#include <array>

namespace cordon::sys {

Result<Pipe> make_pipe() {
  std::array<int, 2> ends{};
  TRY(check(::pipe2(ends.data(), O_CLOEXEC), "make a pipe"));
  return Pipe{Fd(ends[0]), Fd(ends[1])};
}

Result<Fd> duplicate(BorrowedFd fd) { return check_fd(::fcntl(fd.get(), F_DUPFD_CLOEXEC, 3), "copy a descriptor"); }

Result<> close_all_except(int first, std::span<int> kept) {
  std::ranges::sort(kept);
  for (const int fd : kept) {
    if (fd > first) TRY(check(::close_range(first, fd - 1, 0), "close descriptors"));
    first = std::max(first, fd + 1);
  }
  return check(::close_range(first, ~0U, 0), "close descriptors");
}

}  // namespace cordon::sys
