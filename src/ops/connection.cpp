#include "ops/connection.h"

#include <array>

#include "ops/terminal.h"
#include "sys/file.h"

namespace cordon::ops {

Result<Connection> Connection::make(const ConnectionOptions& options, spec::Process& process, bool waits) {
  Connection connection(options);
  if (!options.console_socket.empty()) {
    if (!process.terminal) return fail("cannot use console socket without a terminal; set process.terminal or --tty");
    TRY_ASSIGN(connection.console_, in_context("--console-socket", sys::connect_to(options.console_socket)));
  } else if (process.terminal) {
    if (!waits) return fail("cannot allocate tty for a detached process without a socket; give --console-socket");
    TRY_ASSIGN(sys::SocketPair pair, sys::make_packet_pair());
    connection.console_ = std::move(pair.far);
    connection.own_end_ = std::move(pair.near);
    if (const auto size = own_terminal_size()) process.console_size = size;
  }
  return connection;
}

Result<sys::Fd> Connection::take_terminal() {
  console_.reset();
  if (!own_end_) return sys::Fd();
  TRY_ASSIGN(sys::Packet packet, sys::receive_packet(own_end_));
  if (packet.fds.size() != 1) return fail("receive the container's terminal: none was sent");
  return std::move(packet.fds.front());
}

Result<> Connection::announce(const sys::Child& process) {
  if (!options_.pidfd_socket.empty()) {
    TRY_ASSIGN(const sys::Fd socket, in_context("--pidfd-socket", sys::connect_to(options_.pidfd_socket)));
    TRY(sys::send_packet(socket, "pidfd", std::array{process.pidfd.get()}));
  }
  if (options_.pid_file.empty()) return {};
  // Bare digits: containerd refuses a newline.
  TRY(in_context("--pid-file", sys::replace_file(sys::kCwd, options_.pid_file, std::to_string(process.pid), 0644)));
  wrote_pid_file_ = true;
  return {};
}

void Connection::retract() const {
  if (wrote_pid_file_) ::unlink(options_.pid_file.c_str());
}

}  // namespace cordon::ops
