#pragma once

#include "base/units.h"
#include "sys/fd.h"

namespace cordon::survey {

struct ProcessSample {
  Bytes memory;  // anonymous, shared and swapped; not the files that are mapped
  uint64_t threads = 0;
};

// Adds up all but pid 1 in a procfs. Above `exact_above`, a page that processes share is counted once, which is slow.
Result<ProcessSample> sample_processes(sys::BorrowedFd proc, Bytes exact_above);

}  // namespace cordon::survey
