#pragma once

#include <span>
#include <vector>

#include "harden/container.h"
#include "launch/masks.h"
#include "sys/fd.h"

namespace cordon::launch {

// In the runtime, which has the host's privileges: makes each bind's detached tree, with its attributes and id map.
// `sources` and the result run parallel to spec.mounts. The caller has one thread.
Result<std::vector<sys::Fd>> prepare_binds(const harden::Container& container, std::span<const sys::Fd> sources);

// In the container's mount namespace, before any mount under it: attaches the tree on `target`, then its pins and
// guards. Gives the ids of the mounts that it leaves at `target`, which the final check allows the bind's attributes.
Result<std::vector<uint64_t>> attach_bind(const harden::Bind& bind, sys::BorrowedFd tree, sys::BorrowedFd target,
                                          Masks& masks);

}  // namespace cordon::launch
