#pragma once

#include <span>
#include <string>

#include "sys/fd.h"

namespace cordon::sys {

// Where this program was started from.
const std::string& program_path();

// Moves this process's image, and so /proc/PID/exe, onto a private mount of `file` that can be neither written nor
// executed. It gives what executing a protected copy would, without a second exec. The caller has one thread.
// Closing the result waits for the kernel, so do that where nobody waits for you.
Result<Fd> detach_executable(BorrowedFd file);

// The memory that /proc/PID/cmdline shows.
std::span<char> command_line();

}  // namespace cordon::sys
