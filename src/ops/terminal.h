#pragma once

#include <poll.h>
#include <termios.h>

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/units.h"
#include "spec/process.h"
#include "sys/fd.h"

namespace cordon::ops {

// The size of the first of our standard descriptors that is a terminal.
std::optional<spec::ConsoleSize> own_terminal_size();

// Carries bytes between a container's terminal and two descriptors of ours, inside the caller's poll loop.
// While it exists, `input` is in raw mode if it is a terminal.
class TerminalRelay {
 public:
  static constexpr size_t kWaits = 3;

  TerminalRelay(sys::Fd master, sys::BorrowedFd input, sys::BorrowedFd output);
  TerminalRelay(const TerminalRelay&) = delete;
  ~TerminalRelay();

  // Fills in what to wait for, and gives poll's timeout.
  int prepare(std::span<pollfd, kWaits> waits) const;
  void transfer(std::span<const pollfd, kWaits> waits);

  // From now on input comes from there, in whatever mode it is, or from nowhere.
  void listen_to(sys::BorrowedFd input) { input_ = input; }
  void type(std::string_view input) { to_master_.append(input); }

  // These see each piece as it is read, and may change it.
  std::function<void(std::string&)> on_input, on_output;

  void resize(spec::ConsoleSize size) const;

  // The process has exited: carry only the output that is left.
  void begin_draining();
  [[nodiscard]] bool is_drained() const { return !master_ && to_output_.empty(); }

 private:
  void read_input();
  void read_master();
  void write_master();
  void write_output();
  void announce_end_of_input();

  sys::Fd master_;
  sys::BorrowedFd input_;
  sys::Fd reopened_output_;
  sys::BorrowedFd output_;
  std::optional<termios> input_mode_;
  std::string to_master_;
  std::string to_output_;
  bool hung_up_ = false;  // no process has the terminal open, though one may open it again
  bool input_ended_ = false;
  bool told_raw_reader_ = false;
  Duration next_announcement_;
  std::optional<size_t> drain_allowance_;
};

}  // namespace cordon::ops
