#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sys/fd.h"

namespace cordon::sys {

struct SocketPair {
  Fd near;  // learns the pid of each sender
  Fd far;
};

struct Packet {
  std::string data;  // empty when the other end is closed
  std::vector<Fd> fds;
  pid_t sender = 0;
};

inline constexpr size_t kLargestPacket = 4096;
inline constexpr size_t kMostPacketFds = 48;

Result<SocketPair> make_packet_pair();
Result<> send_packet(BorrowedFd socket, std::string_view data, std::span<const int> fds = {});
Result<Packet> receive_packet(BorrowedFd socket);

// Connects to a Unix stream socket, however long its path.
Result<Fd> connect_to(const std::string& path);

}  // namespace cordon::sys
