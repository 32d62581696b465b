// The guardian shares the container's CPU quota. From Linux 6.18 it also waits its turn behind every throttled thread,
// which can take seconds. So where the quota can throttle, a process outside the container backs the deadline up.
#pragma once

#include "ops/container.h"

namespace cordon::ops {

// Does nothing where there is one already, no deadline is running or the quota cannot throttle. Needs the lock.
Result<> post_timekeeper(Container& container);

// For a foreground run, as many end too soon to be worth a process. Takes the lock.
Result<> post_timekeeper_if_it_lasts(Container& container);

// It ends by itself with the guardian. This makes sure that it has.
Result<> dismiss_timekeeper(const Container& container);

}  // namespace cordon::ops
