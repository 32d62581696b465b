#include "launch/descriptors.h"

#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

#include "sys/file.h"
#include "sys/mount.h"
#include "sys/socket.h"

namespace cordon::launch {
namespace {

constexpr int kFirstPreserved = STDERR_FILENO + 1;

bool is_null_device(const sys::Status& status) { return S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 3); }

// The owner of a file can change its mode through any descriptor, and uid 0 owns the host's /dev/null.
Result<> reopen_null_device(int fd) {
  TRY_ASSIGN(const sys::Fd own, sys::open("/dev/null", O_RDWR | O_NONBLOCK));
  TRY_ASSIGN(const sys::Status status, sys::status_of(own));
  if (!is_null_device(status)) return fail("/dev/null is not the null device; remove the mount on it");
  TRY(sys::check(::fcntl(own.get(), F_SETFL, 0), "reopen the null device"));
  return sys::check(::dup2(own.get(), fd), "reopen the null device");
}

// So that /dev/stdout can be opened. An owner that this namespace cannot see or set stays as it is.
Result<> hand_over(sys::BorrowedFd fd, const spec::User& user) {
  if (::fchown(fd.get(), user.uid, -1) == 0 || errno == EPERM || errno == EINVAL) return {};
  return fail_errno("give descriptor {} to uid {}", fd.get(), user.uid);
}

Result<> prepare_inherited(sys::BorrowedFd fd, const spec::User& user) {
  TRY_ASSIGN(const sys::Status status, sys::status_of(fd));
  if (is_null_device(status)) return reopen_null_device(fd.get());
  if (!S_ISFIFO(status.st_mode) || status.st_uid == user.uid) return {};
  TRY_ASSIGN(const uint64_t type, sys::file_system_type(fd));
  return type == PIPEFS_MAGIC ? hand_over(fd, user) : Result<>();  // a named FIFO is a file of the host's
}

}  // namespace

Result<> check_inherited_fds(int preserved_fds) {
  for (int fd = 0; fd < kFirstPreserved + preserved_fds; ++fd) {
    sys::Status status{};
    if (::fstat(fd, &status) < 0) return fail("--preserve-fds: descriptor {} is not open", fd);
    if (S_ISDIR(status.st_mode))
      return fail("descriptor {} is a folder, which would open the host to the workload", fd);
    if (fd < kFirstPreserved) continue;
    const bool is_path_only = (::fcntl(fd, F_GETFL) & O_PATH) != 0;
    const bool is_plain = S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode) || is_null_device(status);
    if (is_path_only || !(is_plain || ::isatty(fd) != 0)) {
      return fail("--preserve-fds: descriptor {} is {}; only pipes, terminals and regular files can be passed", fd,
                  S_ISSOCK(status.st_mode) ? "a socket" : "of another kind");
    }
  }
  return {};
}

Result<sys::Fd> open_terminal(sys::BorrowedFd devpts, const harden::Process& process, sys::BorrowedFd console_socket) {
  if (!console_socket) return fail("process.terminal needs --console-socket");
  TRY_ASSIGN(const sys::Fd master, sys::open_beneath(devpts, "ptmx", O_RDWR | O_NOCTTY));
  TRY_ASSIGN(const uint64_t type, sys::file_system_type(master));
  if (type != DEVPTS_SUPER_MAGIC) return fail("/dev/pts is not the container's own");
  const int unlocked = 0;
  TRY(sys::check(::ioctl(master.get(), TIOCSPTLCK, &unlocked), "unlock a terminal"));
  TRY_ASSIGN(sys::Fd terminal,
             sys::check_fd(::ioctl(master.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC), "open a terminal"));
  if (process.console_size) {
    const winsize size{process.console_size->rows, process.console_size->columns};
    TRY(sys::check(::ioctl(master.get(), TIOCSWINSZ, &size), "size a terminal"));
  }
  TRY(hand_over(terminal, process.user));
  TRY(in_context("--console-socket", sys::send_packet(console_socket, "/dev/ptmx", std::array{master.get()})));
  return terminal;
}

Result<> prepare_stdio(sys::BorrowedFd terminal, const spec::User& user, std::array<bool, 3> terminal_streams) {
  for (int fd = 0; fd < kFirstPreserved; ++fd) {
    TRY(terminal && terminal_streams.at(fd) ? sys::check(::dup2(terminal.get(), fd), "attach the terminal")
                                            : prepare_inherited(sys::BorrowedFd(fd), user));
  }
  return {};
}

Result<> start_session(bool has_terminal) {
  TRY(sys::check(::setsid(), "start a session"));
  if (!has_terminal) return {};
  return sys::check(::ioctl(STDIN_FILENO, TIOCSCTTY, 0), "take the terminal");
}

Result<> close_other_descriptors(const Attachment& attachment, std::initializer_list<sys::BorrowedFd> own) {
  const int end = kFirstPreserved + attachment.preserved_fds;
  for (int fd = kFirstPreserved; fd < end; ++fd) {
    TRY_ASSIGN(const sys::Status status, sys::status_of(sys::BorrowedFd(fd)));
    if (is_null_device(status)) TRY(reopen_null_device(fd));
  }
  std::vector<int> kept;
  for (const sys::BorrowedFd fd : own) kept.push_back(fd.get());
  return sys::close_all_except(end, kept);
}

}  // namespace cordon::launch
