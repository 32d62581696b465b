#pragma once

#include <cstdint>

#include "base/identity.h"

namespace cordon::report {

inline constexpr int kStatusDeadline = 123;
inline constexpr int kStatusMemoryLimit = 124;
inline constexpr int kStatusFailure = 125;
inline constexpr int kStatusNotExecutable = 126;
inline constexpr int kStatusNotFound = 127;

enum class Ending : uint32_t { kNone, kExited, kSignaled, kDeadline, kMemoryLimit, kNotStarted, kFailed };

// The guardian's part of the record. Times are nanoseconds since boot, and 0 until they are known.
struct Progress {
  int64_t started_at = 0;
  int64_t deadline_at = 0;
  int64_t ended_at = 0;
  Ending ending = Ending::kNone;
  int32_t status = 0;
};

// A stored format. It has a fixed size and is rewritten in place, so the guardian needs no memory and no disk space.
// A later version may only add fields at the end: the guardian of an older one still writes its own.
struct RunRecord {
  uint64_t version = 1;
  ProcessId guardian;  // zero until the container is complete
  ProcessId workload;
  Progress progress;
};

static_assert(sizeof(RunRecord) == 72);

}  // namespace cordon::report
