#include "launch/channel.h"

#include "base/text.h"
#include "report/run_record.h"
#include "sys/file.h"

namespace cordon::launch {

Result<> send(sys::BorrowedFd channel, Message message, std::string_view text, std::span<const int> fds) {
  return sys::send_packet(channel, std::string(1, static_cast<char>(message)).append(text), fds);
}

Result<sys::Packet> expect(sys::BorrowedFd channel, Message message) {
  TRY_ASSIGN(sys::Packet packet, sys::receive_packet(channel));
  TRY(decode_failure(packet.data));
  if (!packet.data.starts_with(static_cast<char>(message))) {
    return Failure(Error{"the container's set-up ended early; the memory limit may be too low for it", EPIPE});
  }
  packet.data.erase(0, 1);
  return packet;
}

Result<> await(sys::BorrowedFd channel, Message message) {
  TRY(expect(channel, message));
  return {};
}

Result<> decode_failure(std::string_view bytes) {
  if (!bytes.starts_with(static_cast<char>(Message::kFailure))) return {};
  bytes.remove_prefix(1);
  const int code = parse_integer<int>(take_until(bytes, ' ')).value_or(0);
  const int status = parse_integer<int>(take_until(bytes, ' ')).value_or(report::kStatusFailure);
  return Failure(Error{std::string(bytes), code, status});
}

void die(sys::BorrowedFd channel, const Error& error) {
  const std::string packet =
      cordon::format("{}{} {} {}", static_cast<char>(Message::kFailure), error.code, error.status, error.message);
  // Nobody may be listening, and there is no one else to tell.
  static_cast<void>(sys::write_all(channel, std::string_view(packet).substr(0, sys::kLargestPacket)));
  ::_exit(error.status);
}

}  // namespace cordon::launch
