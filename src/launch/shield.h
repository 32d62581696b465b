#pragma once

#include "sys/fd.h"

// What shield_runtime changed in this process, for the processes that it forks.
namespace cordon::launch {

bool is_shielded();

// For a user with no privilege, in a user namespace where they now have some: lets shield_runtime succeed.
Result<> shield_in_own_mount_namespace();

// Leaves the slow last close of the program's private mount to a child that holds it too.
void release_program_mount();

// Undoes the raised limit on descriptors, which many mounts need and select() cannot bear.
Result<> restore_descriptor_limit();

// Frees what was allocated since shield_runtime. Nothing may use the heap afterwards.
void discard_heap_and_environment();

}  // namespace cordon::launch
