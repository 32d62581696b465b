#pragma once

#include <vector>

#include "harden/bind.h"
#include "sys/fd.h"

namespace cordon::launch {

// Maps the ids of detached trees, with one user namespace for each distinct map. The caller has one thread.
class IdMapper {
 public:
  Result<> apply(const harden::IdMap& map, sys::BorrowedFd tree);

 private:
  struct Made {
    std::vector<IdRange> uids, gids;
    sys::Fd user_namespace;
  };

  Result<sys::BorrowedFd> namespace_for(const harden::IdMap& map);

  std::vector<Made> made_;
};

}  // namespace cordon::launch
