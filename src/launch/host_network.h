#pragma once

#include "sys/fd.h"

// For a workload that the invoker of `cordon` lets into the host's network.
namespace cordon::launch {

// A user namespace cannot mount the sysfs of the host's network, so this one belongs to the private network.
Result<sys::Fd> new_sysfs_of(sys::BorrowedFd network);

// Abstract Unix sockets come with the network. From Linux 6.12, Landlock keeps the host's out of reach.
Result<> shut_out_abstract_sockets();

}  // namespace cordon::launch
