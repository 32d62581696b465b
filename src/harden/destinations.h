#pragma once

#include <string>
#include <string_view>

#include "harden/container.h"

// What Cordon knows about places inside a container.
namespace cordon::harden {

inline constexpr std::string_view kSharedMemory = "/dev/shm";

// Where a writable layer would let the workload replace the image's programs or settings.
bool is_system_folder(std::string_view path);

// Engines bind the host's /sys, /dev/mqueue or a device on itself where they expect that a runtime cannot make one.
bool is_kernel_stand_in(const spec::Mount& mount);

const std::string& destination_of(const Mount& mount);

}  // namespace cordon::harden
