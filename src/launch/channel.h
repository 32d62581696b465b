#pragma once

#include <span>
#include <string_view>

#include "sys/socket.h"

// What the runtime and the processes that it forks say to each other.
namespace cordon::launch {

enum class Message : char {
  kHello = 'h',     // tells the runtime the sender's pid
  kProceed = 'p',   // the runtime has done what the receiver waits for
  kCgroup = 'c',    // the cgroup is complete; carries its descriptors
  kBuilt = 'b',     // the mounts are built, and the hooks may run
  kTerminal = 't',  // carries the terminal to the guardian
  kProc = 's',      // carries the container's procfs, for the watchdog to sample
  kReady = 'r',
  kFailure = 'f',
};

Result<> send(sys::BorrowedFd channel, Message message, std::string_view text = {}, std::span<const int> fds = {});

// Gives the packet without its first byte. A failure packet gives its error, and a closed channel EPIPE.
Result<sys::Packet> expect(sys::BorrowedFd channel, Message message);

// For a message that carries nothing.
Result<> await(sys::BorrowedFd channel, Message message);

// The error in `bytes`, if they are a failure packet.
Result<> decode_failure(std::string_view bytes);

// How a child ends when it cannot go on. The channel may be a socket or a pipe.
[[noreturn]] void die(sys::BorrowedFd channel, const Error& error);

}  // namespace cordon::launch
