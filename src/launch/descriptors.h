#pragma once

#include <array>
#include <initializer_list>

#include "harden/container.h"
#include "launch/launch.h"
#include "sys/fd.h"

// The descriptors that a workload inherits.
namespace cordon::launch {

// Makes a terminal on the container's own devpts, sends its master to the console socket, and gives the other end.
Result<sys::Fd> open_terminal(sys::BorrowedFd devpts, const harden::Process& process, sys::BorrowedFd console_socket);

// Inside the container's root, while still privileged. `terminal` is absent when the process has none.
Result<> prepare_stdio(sys::BorrowedFd terminal, const spec::User& user,
                       std::array<bool, 3> terminal_streams = {true, true, true});

// Leaves the caller's session, and takes stdin as the controlling terminal when it is the container's own.
Result<> start_session(bool has_terminal);

// Closes all but stdio, the preserved descriptors and `own`.
Result<> close_other_descriptors(const Attachment& attachment, std::initializer_list<sys::BorrowedFd> own);

}  // namespace cordon::launch
