#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "spec/spec.h"

// Which host paths a container may have.
namespace cordon::harden {

// From the most lenient to the strictest.
enum class SourceClass { kEngineVolume, kOrdinary, kEngineFile, kDevice, kSystem, kSocket, kRefused };

struct Verdict {
  SourceClass kind = SourceClass::kRefused;
  std::string reason;  // why it is refused, or read-only
};

struct Place {
  enum class Kind { kKernel, kEngine, kCordon };
  Kind kind = Kind::kKernel;
  std::string path;
  bool per_user = false;  // then a folder that holds it may be mounted, with this masked
};

// The folders that no mount may expose, at their default paths.
std::vector<Place> default_places();

// The state roots of the engine that wrote `spec`, as its own per-container files give them away.
std::vector<std::string> engine_roots_of(const spec::Spec& spec);

// Whether `path` is the top of a user's engine or Cordon state at its default place in a home folder.
bool is_user_state(std::string_view path);

// `path` is resolved; `device` is st_rdev.
Verdict judge_source(std::string_view path, uint32_t mode, uint64_t device, const std::vector<Place>& places);

// Whether a mount on `point` decides what the table's own paths lead to.
bool carries_a_place(std::string_view point, const std::vector<Place>& places);

// A file system that is a view of the kernel, by its name in the mount table or its statfs number.
bool is_kernel_file_system(std::string_view type);
bool is_kernel_file_system(uint64_t magic);

}  // namespace cordon::harden
