#pragma once

#include "harden/host_facts.h"

// What a survey might find, with no look at the real host. `variant` picks one of many hosts.
namespace cordon::test {

harden::OuterLimits made_up_outer_limits(uint64_t variant);
harden::ProcessFacts made_up_process_facts(uint64_t variant);

// A source is what its name suggests: "a.sock", "a.fifo", "a.txt", "/dev/null", "/dev/sda" or a folder. One whose name
// starts with "repo" holds repositories and sockets.
harden::HostFacts made_up_host(const spec::Spec& spec, uint64_t variant);

}  // namespace cordon::test
