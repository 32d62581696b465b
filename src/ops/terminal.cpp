#include "ops/terminal.h"

#include <sys/ioctl.h>

#include <climits>

#include "sys/file.h"
#include "sys/process.h"

namespace cordon::ops {
namespace {

enum Wait : size_t { kInput, kMaster, kOutput };

constexpr size_t kChunk = PIPE_BUF;  // a writable pipe takes this much without blocking
constexpr int kTickMilliseconds = 100;
// Far more than a terminal buffers. It ends the drain when a process that an `exec` left behind keeps writing.
constexpr size_t kMostDrained = 1 << 20;

bool is_transient(ssize_t returned) { return returned < 0 && (errno == EAGAIN || errno == EINTR); }

ssize_t read_chunk(sys::BorrowedFd fd, std::string& buffer) {
  buffer.resize(kChunk);
  const ssize_t size = ::read(fd.get(), buffer.data(), buffer.size());
  buffer.resize(size > 0 ? size : 0);
  return size;
}

// False when the other side has gone.
bool write_some(sys::BorrowedFd fd, std::string& buffer) {
  const ssize_t size = ::write(fd.get(), buffer.data(), buffer.size());
  if (size > 0) buffer.erase(0, size);
  return size >= 0 || is_transient(size);
}

// A writable terminal can still block a write, and O_NONBLOCK on the descriptor we were given would reach its sharers.
sys::Fd reopen_without_blocking(sys::BorrowedFd output) {
  unsigned number = 0;
  const bool is_master = ::ioctl(output.get(), TIOCGPTN, &number) == 0;  // opening that again makes a new terminal
  if (is_master || ::isatty(output.get()) == 0) return {};
  auto reopened = sys::open(sys::proc_path(output), O_WRONLY | O_NONBLOCK);
  return reopened ? std::move(*reopened) : sys::Fd();
}

}  // namespace

std::optional<spec::ConsoleSize> own_terminal_size() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    winsize size{};
    if (::ioctl(fd, TIOCGWINSZ, &size) == 0) return spec::ConsoleSize{size.ws_row, size.ws_col};
  }
  return std::nullopt;
}

TerminalRelay::TerminalRelay(sys::Fd master, sys::BorrowedFd input, sys::BorrowedFd output)
    : master_(std::move(master)),
      input_(input),
      reopened_output_(reopen_without_blocking(output)),
      output_(reopened_output_ ? sys::BorrowedFd(reopened_output_) : output) {
  ::fcntl(master_.get(), F_SETFL, O_NONBLOCK);
  termios mode{};
  if (::tcgetattr(input.get(), &mode) < 0) return;
  input_mode_ = mode;
  ::cfmakeraw(&mode);
  ::tcsetattr(input.get(), TCSANOW, &mode);
}

TerminalRelay::~TerminalRelay() {
  if (input_mode_) ::tcsetattr(input_.get(), TCSANOW, &*input_mode_);
}

// poll reports a hang-up whatever is asked for, so a descriptor that is not wanted is left out.
int TerminalRelay::prepare(std::span<pollfd, kWaits> waits) const {
  const bool takes_input = master_ && !drain_allowance_;
  const auto master_events = static_cast<short>((to_output_.empty() ? POLLIN : 0) | (to_master_.empty() ? 0 : POLLOUT));
  waits[kInput] = {takes_input && !input_ended_ && to_master_.empty() ? input_.get() : -1, POLLIN};
  waits[kMaster] = {takes_input && !hung_up_ && master_events != 0 ? master_.get() : -1, master_events};
  waits[kOutput] = {to_output_.empty() ? -1 : output_.get(), POLLOUT};
  if (drain_allowance_) return to_output_.empty() ? 0 : -1;
  return takes_input && (hung_up_ || input_ended_) ? kTickMilliseconds : -1;
}

void TerminalRelay::transfer(std::span<const pollfd, kWaits> waits) {
  if (waits[kOutput].revents != 0) write_output();
  if (waits[kInput].revents != 0) read_input();
  if (!master_) return;
  const short master_events = waits[kMaster].revents;
  hung_up_ = (master_events & (POLLHUP | POLLERR)) != 0;
  if ((master_events & POLLOUT) != 0) write_master();
  if (to_output_.empty() && (master_events != 0 || drain_allowance_)) read_master();
  if (input_ended_ && to_master_.empty() && !drain_allowance_) announce_end_of_input();
}

void TerminalRelay::read_input() {
  const ssize_t size = read_chunk(input_, to_master_);
  input_ended_ = size <= 0 && !is_transient(size);
  if (on_input) on_input(to_master_);
}

void TerminalRelay::read_master() {
  const ssize_t size = read_chunk(master_, to_output_);
  if (on_output) on_output(to_output_);
  if (!drain_allowance_) return;
  if (size <= 0 || *drain_allowance_ < kChunk) {
    master_.reset();
  } else {
    *drain_allowance_ -= size;
  }
}

void TerminalRelay::write_master() {
  if (!write_some(master_, to_master_)) to_master_.clear();
}

void TerminalRelay::write_output() {
  if (write_some(output_, to_output_)) return;
  // Nobody is reading. Hanging up tells the workload so, as SIGPIPE would.
  to_output_.clear();
  master_.reset();
}

// A terminal has no lasting end of file: each EOF character ends one read, and is lost if the mode then changes.
void TerminalRelay::announce_end_of_input() {
  const Duration now = sys::time_since_boot();
  if (now < next_announcement_) return;
  next_announcement_ = {now.nanoseconds + milliseconds(kTickMilliseconds).nanoseconds};
  termios mode{};
  if (::tcgetattr(master_.get(), &mode) < 0 || mode.c_cc[VEOF] == _POSIX_VDISABLE) return;
  const bool is_raw = (mode.c_lflag & ICANON) == 0;
  // To a program that reads raw input it is a keystroke, so it gets only one.
  if (!(is_raw && told_raw_reader_)) to_master_.push_back(static_cast<char>(mode.c_cc[VEOF]));
  told_raw_reader_ = is_raw;
}

void TerminalRelay::resize(spec::ConsoleSize size) const {
  const winsize window{size.rows, size.columns};
  if (master_) ::ioctl(master_.get(), TIOCSWINSZ, &window);
}

void TerminalRelay::begin_draining() { drain_allowance_ = kMostDrained; }

}  // namespace cordon::ops
