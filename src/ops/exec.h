#pragma once

#include <functional>

#include "ops/connection.h"
#include "ops/context.h"
#include "store/state.h"

namespace cordon::ops {

struct ExecJob {
  ContainerId id;
  // Gives the process to run, once the container has been found.
  std::function<Result<spec::Process>(const store::State&)> process;
  ConnectionOptions connection;
  bool detach = false;
};

// Call it ahead of `exec`, before any file is opened, while there is one thread.
Result<> prepare_to_exec(int preserved_fds);

// Gives the process's status, or 0 as soon as a detached one is running.
Result<int> exec(const Context& context, const ExecJob& job);

}  // namespace cordon::ops
