#pragma once

#include "launch/launch.h"
#include "launch/root_builder.h"
#include "sys/socket.h"

namespace cordon::launch {

// What the runtime prepares for the guardian and the workload, which inherit it through fork.
struct Birth {
  Request& request;
  Trees trees;
  sys::Fd network;  // absent under a user namespace, which must own the workload's network
  sys::SocketPair guardian_channel;
  sys::SocketPair workload_channel;
  sys::Fd terminal;                  // under `cordon`, where the guardian opens it
  bool guardian_says_hello = false;  // a go-between forks it, so the runtime does not know its pid
  bool guardian_waits = false;       // for its id maps or its scope, before it forks
};

// The descriptors of a kCgroup message: the v1 tasks files, then what the receiver alone needs.
struct CgroupMessage {
  static Result<> send(sys::BorrowedFd channel, std::span<const sys::Fd> tasks, std::string_view text,
                       std::span<const int> fds);

  // Joins the cgroup and a cgroup namespace rooted there. Gives the rest of the message.
  static Result<sys::Packet> receive_and_join(sys::BorrowedFd channel);
};

// Forks the guardian as pid 1 of the container's new namespaces.
Result<sys::Child> spawn_guardian(Birth& birth, sys::BorrowedFd cgroup);

[[noreturn]] void become_guardian(Birth& birth);

// `link` leads to the guardian.
[[noreturn]] void become_workload(Birth& birth, sys::BorrowedFd link);

}  // namespace cordon::launch
