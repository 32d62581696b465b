#pragma once

#include "launch/gate.h"
#include "ops/container.h"
#include "spec/resources.h"

// The verbs that change a container which exists.
namespace cordon::ops {

Result<> start(const Context& context, const ContainerId& id);

// KILL goes to the guardian. Any other signal goes to the first process, or to all but the guardian.
Result<> kill(const Context& context, const ContainerId& id, int signal, bool all);

Result<> pause(const Context& context, const ContainerId& id);
Result<> resume(const Context& context, const ContainerId& id);
Result<> update(const Context& context, const ContainerId& id, const spec::Resources& requested);

// `delete`. It succeeds only when nothing is left.
Result<> remove(const Context& context, const ContainerId& id, bool force);

// The steps that `create` and `run` share with the verbs above.

// Kills the container, and waits for its end.
Result<> stop(const Container& container);
// Admits it again, opens the gate, gives up the lock and runs the poststart hooks. On failure the container is stopped.
Result<> release(Container& container, launch::Gate& gate, bool in_foreground = false);
Result<> signal_first_process(const Container& container, int signal);
// Call it with the lock held. `cause` is for the report, when a failure is what ends the container.
Result<> tear_down(const Context& context, Container& container, const Error* cause = nullptr);

}  // namespace cordon::ops
