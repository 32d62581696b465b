#include "sys/socket.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstring>

#include "base/text.h"
#include "sys/file.h"

namespace cordon::sys {
namespace {

struct alignas(cmsghdr) Control {
  std::array<char, CMSG_SPACE(kMostPacketFds * sizeof(int)) + CMSG_SPACE(sizeof(ucred))> bytes{};
};

}  // namespace

Result<SocketPair> make_packet_pair() {
  std::array<int, 2> ends{};
  TRY(check(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "make a socket pair"));
  SocketPair pair{Fd(ends[0]), Fd(ends[1])};
  const int on = 1;
  TRY(check(::setsockopt(pair.near.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on), "ask for senders' pids"));
  return pair;
}

Result<> send_packet(BorrowedFd socket, std::string_view data, std::span<const int> fds) {
  if (fds.size() > kMostPacketFds) return fail_with(EMSGSIZE, "send {} descriptors", fds.size());
  iovec part{const_cast<char*>(data.data()), std::min(data.size(), kLargestPacket)};
  msghdr message{.msg_iov = &part, .msg_iovlen = 1};
  Control control;
  if (!fds.empty()) {
    message.msg_control = control.bytes.data();
    message.msg_controllen = CMSG_SPACE(fds.size_bytes());
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(fds.size_bytes());
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), fds.data(), fds.size_bytes());
  }
  return check(retry_interrupted([&] { return ::sendmsg(socket.get(), &message, MSG_NOSIGNAL); }), "send a message");
}

Result<Packet> receive_packet(BorrowedFd socket) {
  std::array<char, kLargestPacket> data;
  iovec part{data.data(), data.size()};
  Control control;
  msghdr message{.msg_iov = &part, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
  const auto receive = [&] { return ::recvmsg(socket.get(), &message, MSG_CMSG_CLOEXEC); };
  ssize_t size = retry_interrupted(receive);
  // A peer that left with a message unread resets the socket once, ahead of what it had sent.
  if (size < 0 && errno == ECONNRESET) size = retry_interrupted(receive);
  TRY(check(size, "receive a message"));
  Packet packet{std::string(data.data(), size)};
  for (cmsghdr* header = CMSG_FIRSTHDR(&message); header != nullptr; header = CMSG_NXTHDR(&message, header)) {
    if (header->cmsg_type == SCM_CREDENTIALS) std::memcpy(&packet.sender, CMSG_DATA(header), sizeof packet.sender);
    if (header->cmsg_type != SCM_RIGHTS) continue;
    for (size_t offset = 0; CMSG_LEN(offset) < header->cmsg_len; offset += sizeof(int)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(header) + offset, sizeof fd);
      packet.fds.emplace_back(fd);
    }
  }
  if ((message.msg_flags & MSG_CTRUNC) != 0) return fail_with(EMFILE, "receive descriptors");
  return packet;
}

Result<Fd> connect_to(const std::string& path) {
  TRY_ASSIGN(const Fd target, open(path, O_PATH));
  TRY_ASSIGN(Fd socket, check_fd(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket"));
  sockaddr_un address{.sun_family = AF_UNIX};
  proc_path(target).copy(address.sun_path, sizeof address.sun_path - 1);
  const std::string name = quote(path);
  TRY(check(::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), "connect to {}", name));
  return socket;
}

}  // namespace cordon::sys
