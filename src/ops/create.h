#pragma once

#include <string>

#include "launch/private_network.h"
#include "ops/connection.h"
#include "ops/context.h"
#include "plan/plan.h"
#include "policy/host_policy.h"
#include "report/run_record.h"
#include "spec/spec.h"

// The verbs that make a container. On failure each undoes all that it made.
namespace cordon::ops {

class Attendant;

// What to run, wherever it came from.
struct Job {
  ContainerId id;
  spec::Spec spec;
  policy::HostPolicy policy;
  std::string bundle;            // for `state` and for hooks; may be empty
  std::string host_policy_file;  // what `update` passes to load_host_policy
  ConnectionOptions connection;
  Attendant* attendant = nullptr;  // for `run`: holds the signals and the terminal in its place
};

// What the verbs below would launch, or their refusal.
Result<plan::Plan> make_plan(const Context& context, Job job);

// Call it before any file is opened, while there is one thread, ahead of these verbs.
Result<> prepare_to_launch(int preserved_fds);

// Make `network` straight after prepare_to_launch, and do not fork before the call.
Result<> create(const Context& context, Job job, launch::PrivateNetwork& network);
Result<> run_detached(const Context& context, Job job, launch::PrivateNetwork& network);

struct RunOutcome {
  int status = 0;  // the guardian's
  report::Progress progress;
  Result<> clean_up;
};

// Runs the job to its end, forwarding signals, then deletes the container unless `keep` is set.
Result<RunOutcome> run(const Context& context, Job job, launch::PrivateNetwork& network, bool keep = false);

}  // namespace cordon::ops
