#pragma once

#include <string>

#include "launch/launch.h"
#include "sys/socket.h"

namespace cordon::ops {

// How the caller of `create`, `run` or `exec` wants to be tied to the new process. An empty path means none.
struct ConnectionOptions {
  std::string console_socket;
  std::string pid_file;
  std::string pidfd_socket;
  int preserved_fds = 0;
};

class Connection {
 public:
  // When we wait for a process that has a terminal, and no socket is named, the terminal comes to us and takes the size
  // of ours.
  static Result<Connection> make(const ConnectionOptions& options, spec::Process& process, bool waits);

  [[nodiscard]] launch::Attachment attachment() const { return {console_, options_.preserved_fds}; }

  // After the launch. Absent unless the terminal comes to us.
  Result<sys::Fd> take_terminal();

  // Tells the caller which process to watch. `retract` takes that back after a later failure.
  Result<> announce(const sys::Child& process);
  void retract() const;

 private:
  explicit Connection(ConnectionOptions options) : options_(std::move(options)) {}

  ConnectionOptions options_;
  sys::Fd console_;
  sys::Fd own_end_;
  bool wrote_pid_file_ = false;
};

}  // namespace cordon::ops
