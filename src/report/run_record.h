#pragma once

#include <cstddef>
#include <cstdint>

#include "base/identity.h"

namespace cordon::report {

inline constexpr int kStatusDeadline = 123;
inline constexpr int kStatusMemoryLimit = 124;
inline constexpr int kStatusFailure = 125;
inline constexpr int kStatusNotExecutable = 126;
inline constexpr int kStatusNotFound = 127;

enum class Ending : uint32_t { kNone, kExited, kSignaled, kDeadline, kMemoryLimit, kNotStarted, kFailed, kOutOfMemory };

// kOutOfMemory is one that the host or a parent cgroup caused.
constexpr bool is_oom_kill(Ending ending) { return ending == Ending::kMemoryLimit || ending == Ending::kOutOfMemory; }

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
  int64_t killed_at = 0;  // by `kill` or `delete`, whose SIGKILL leaves the guardian no time to write
  ProcessId timekeeper;
};

static_assert(sizeof(RunRecord) == 96);

// `update` puts a new line for the memory limit here in the record's file, ended by a NUL.
inline constexpr size_t kMemoryNoticeOffset = 512;
inline constexpr size_t kMemoryNoticeSize = 400;

// systemd removes a scope's cgroup as soon as it is empty, so the text of its counters is copied into the record's file
// first: a slot for each, within the one block that the file already has.
inline constexpr size_t kTotalsOffset = 1024;
inline constexpr size_t kTotalSize = 384;
inline constexpr size_t kMostTotals = 8;

}  // namespace cordon::report
