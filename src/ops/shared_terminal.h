#pragma once

#include <array>

#include "ops/terminal.h"
#include "spec/invocation.h"

namespace cordon::ops {

// Which of our standard descriptors are the terminal. One that is another terminal counts as redirected.
std::array<bool, 3> find_terminal_streams();

// Ties the workload's terminal to ours, which a shell, a pager or another job may be using too. Output always flows.
// The keyboard is taken only in the foreground and, in a pipeline, only once the workload turns out to want it.
class SharedTerminal {
 public:
  static constexpr size_t kWaits = TerminalRelay::kWaits + 1;

  SharedTerminal(sys::Fd master, const spec::Invocation& invocation);
  SharedTerminal(const SharedTerminal&) = delete;
  ~SharedTerminal() { release_keyboard(); }

  void want_keyboard() { wants_keyboard_ = true; }
  // Takes it if it is wanted and may be taken, and tells whether we have it.
  bool claim_keyboard();
  void release_keyboard();

  [[nodiscard]] bool is_background() const;
  // Whether the last input held the key for VINTR or VSUSP, which the rest of our process group thus missed.
  bool swallowed(int key);

  // As in TerminalRelay.
  int prepare(std::span<pollfd, kWaits> waits) const;
  void transfer(std::span<const pollfd, kWaits> waits);
  void flush_output();
  TerminalRelay& relay() { return relay_; }

 private:
  void consider_typed_line();
  void pass_typed_lines(const termios& mode);
  void undo_newlines(std::string& output) const;

  bool reads_stdin_;
  bool keeps_signal_keys_;
  bool is_in_pipeline_;
  sys::Fd own_terminal_;
  sys::BorrowedFd output_;
  sys::BorrowedFd keyboard_;
  TerminalRelay relay_;
  bool wants_keyboard_;
  bool adds_returns_ = false;  // our terminal turns "\n" into "\r\n", as the workload's already has
  std::optional<termios> saved_mode_;
  termios raw_mode_{};
  std::string last_input_;
  Duration next_look_;
};

}  // namespace cordon::ops
