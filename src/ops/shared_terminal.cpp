#include "ops/shared_terminal.h"

#include <climits>
#include <cstring>

#include "sys/file.h"
#include "sys/process.h"

namespace cordon::ops {
namespace {

// Nothing tells a running job that its shell has brought it to the foreground, or that a pager has quit.
constexpr int kTickMilliseconds = 100;

bool is_pipe(int fd) {
  sys::Status status{};
  return ::fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

sys::BorrowedFd output_among(const std::array<bool, 3>& streams) {
  return sys::BorrowedFd(streams[STDOUT_FILENO]   ? STDOUT_FILENO
                         : streams[STDERR_FILENO] ? STDERR_FILENO
                                                  : STDIN_FILENO);
}

std::optional<termios> mode_of(sys::BorrowedFd terminal) {
  termios mode{};
  return ::tcgetattr(terminal.get(), &mode) == 0 ? std::optional(mode) : std::nullopt;
}

bool adds_returns(const termios& mode) { return (mode.c_oflag & (OPOST | ONLCR)) == (OPOST | ONLCR); }

bool is_same(const termios& one, const termios& other) {
  return one.c_iflag == other.c_iflag && one.c_oflag == other.c_oflag && one.c_lflag == other.c_lflag;
}

// The workload's terminal starts with our settings, unless those are a line editor's or a pager's.
sys::Fd with_our_mode(sys::Fd master, sys::BorrowedFd ours) {
  const auto mode = mode_of(ours);
  if (mode && (mode->c_lflag & ICANON) != 0) ::tcsetattr(master.get(), TCSANOW, &*mode);
  return master;
}

}  // namespace

std::array<bool, 3> find_terminal_streams() {
  std::array<bool, 3> streams{};
  std::optional<dev_t> terminal;
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    sys::Status status{};
    if (::isatty(fd) == 0 || ::fstat(fd, &status) < 0) continue;
    if (!terminal) terminal = status.st_rdev;
    constexpr dev_t kControllingTerminal = 5 << 8;  // /dev/tty, another name for it
    streams.at(fd) =
        status.st_rdev == terminal || status.st_rdev == kControllingTerminal || terminal == kControllingTerminal;
  }
  return streams;
}

SharedTerminal::SharedTerminal(sys::Fd master, const spec::Invocation& invocation)
    : reads_stdin_(invocation.terminal_streams[STDIN_FILENO]),
      keeps_signal_keys_(!invocation.has_controlling_terminal),
      is_in_pipeline_(is_pipe(STDOUT_FILENO) || is_pipe(STDERR_FILENO)),
      own_terminal_(reads_stdin_ ? -1 : ::open("/dev/tty", O_RDONLY | O_CLOEXEC)),
      output_(output_among(invocation.terminal_streams)),
      keyboard_(reads_stdin_    ? sys::BorrowedFd(STDIN_FILENO)
                : own_terminal_ ? sys::BorrowedFd(own_terminal_)
                                : output_),
      relay_(with_our_mode(std::move(master), output_), {}, output_),
      wants_keyboard_(reads_stdin_ && !is_in_pipeline_),
      adds_returns_(adds_returns(mode_of(output_).value_or(termios{}))) {
  relay_.on_input = [this](std::string& input) { last_input_ = input; };
  relay_.on_output = [this](std::string& output) { undo_newlines(output); };
}

// A terminal that is not our controlling one has no job control.
bool SharedTerminal::is_background() const {
  const pid_t foreground = ::tcgetpgrp(keyboard_.get());
  return foreground >= 0 && foreground != ::getpgrp();
}

bool SharedTerminal::claim_keyboard() {
  if (saved_mode_ || !wants_keyboard_ || is_background()) return saved_mode_.has_value();
  const auto mode = mode_of(keyboard_);
  if (!mode) return false;
  saved_mode_ = mode;
  pass_typed_lines(*mode);
  raw_mode_ = *mode;
  ::cfmakeraw(&raw_mode_);
  if (is_in_pipeline_) raw_mode_.c_oflag = mode->c_oflag;  // others write to it too
  if (keeps_signal_keys_) raw_mode_.c_lflag |= mode->c_lflag & ISIG;
  ::tcsetattr(keyboard_.get(), TCSANOW, &raw_mode_);
  adds_returns_ = adds_returns(raw_mode_);
  relay_.listen_to(keyboard_);
  return true;
}

// Raw mode would turn a waiting end of file into a NUL.
void SharedTerminal::pass_typed_lines(const termios& mode) {
  constexpr int kMostLines = 64;
  if ((mode.c_lflag & ICANON) == 0) return;
  for (int lines = 0; lines < kMostLines && sys::wait_readable(keyboard_, Duration{}).value_or(false); ++lines) {
    std::array<char, PIPE_BUF> buffer{};
    const ssize_t size = ::read(keyboard_.get(), buffer.data(), buffer.size());
    if (size < 0) return;
    std::string line(buffer.data(), size);
    if (!line.ends_with('\n')) line.push_back(static_cast<char>(mode.c_cc[VEOF]));
    relay_.type(line);
  }
}

void SharedTerminal::release_keyboard() {
  if (!saved_mode_) return;
  // If another program has set a mode since, the one that we saved is stale.
  if (const auto mode = mode_of(keyboard_); mode && is_same(*mode, raw_mode_)) {
    ::tcsetattr(keyboard_.get(), TCSANOW, &*saved_mode_);
  }
  adds_returns_ = adds_returns(*saved_mode_);
  saved_mode_.reset();
  relay_.listen_to({});
}

bool SharedTerminal::swallowed(int key) {
  const std::string input = std::exchange(last_input_, "");
  return ::tcgetpgrp(keyboard_.get()) == ::getpgrp() &&
         input.find(static_cast<char>(raw_mode_.c_cc[key])) != input.npos;
}

void SharedTerminal::undo_newlines(std::string& output) const {
  if (!adds_returns_) return;
  size_t kept = 0;
  for (size_t i = 0; i < output.size(); ++i) {
    if (output.compare(i, 2, "\r\n") != 0) output[kept++] = output[i];
  }
  output.resize(kept);
}

int SharedTerminal::prepare(std::span<pollfd, kWaits> waits) const {
  const int timeout = relay_.prepare(waits.first<TerminalRelay::kWaits>());
  const bool expects_line = reads_stdin_ && !wants_keyboard_;
  const bool looks = expects_line && sys::time_since_boot() >= next_look_;
  waits.back() = {looks ? keyboard_.get() : -1, POLLIN};
  const bool ticks = (expects_line && !looks) || (wants_keyboard_ && !saved_mode_);
  return ticks && timeout < 0 ? kTickMilliseconds : timeout;
}

void SharedTerminal::transfer(std::span<const pollfd, kWaits> waits) {
  relay_.transfer(waits.first<TerminalRelay::kWaits>());
  if (waits.back().revents != 0) consider_typed_line();
}

// A program that polls its input gives no sign of wanting it. A line that no pager or prompt has claimed is for it.
void SharedTerminal::consider_typed_line() {
  const tcflag_t flags = mode_of(keyboard_).value_or(termios{}).c_lflag;
  if ((flags & (ICANON | ECHO)) == (ICANON | ECHO) && !is_background()) wants_keyboard_ = true;
  next_look_ = {sys::time_since_boot().nanoseconds + milliseconds(kTickMilliseconds).nanoseconds};
}

void SharedTerminal::flush_output() {
  constexpr int kMostTurns = 64;  // more than a terminal buffers
  std::array<pollfd, TerminalRelay::kWaits> waits{};
  for (int turn = 0; turn < kMostTurns; ++turn) {
    std::ignore = relay_.prepare(waits);
    waits.front().fd = -1;  // what is typed from now on is the shell's
    if (::poll(waits.data(), waits.size(), 0) <= 0) return;
    relay_.transfer(waits);
  }
}

}  // namespace cordon::ops
