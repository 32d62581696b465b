#pragma once

#include <pthread.h>

// On a quiet host the scheduler keeps a new task on its parent's CPU, where the two take turns while another CPU
// sleeps. These put work that should overlap elsewhere. They change only the speed, so a failure is ignored.
namespace cordon::sys {

// Like pthread_create. The thread starts on another CPU, and takes no signal.
int start_thread_elsewhere(pthread_t& thread, void* (*run)(void*), void* argument);

// Leaves this CPU to a child that was just forked. The caller's affinity ends as it was.
void step_aside();

}  // namespace cordon::sys
