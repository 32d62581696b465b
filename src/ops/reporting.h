#pragma once

#include "ops/container.h"
#include "report/report.h"

// The reports that the verbs leave. Failing to store one is a warning, and never stops a run or its clean-up.
namespace cordon::ops {

// False for one made in another pid namespace, whose pids mean nothing here.
bool is_in_sight(const Container& container);

// The figures of the cgroup, or the copy in the run record once systemd has removed that.
report::Usage usage_of(const Container& container);

// The container as it is now, with its clean-up pending.
report::Report report_of(const Container& container, const report::Usage& usage);

// Call it before the survey, which masks the store only where it exists.
std::string prepare_history();

// Lets `cordon report` and `cordon clean` find the container's root.
void note_root(const Context& context, const Container& container);

// Stores what stands if the state is lost, as in a reboot.
void report_beginning(const Context& context, const Container& container);

// For a container that was refused before it had any state.
void report_refusal(const Context& context, const ContainerId& id, const Error& cause);

// Call it before sending SIGKILL to the guardian, which then has no time to write.
void note_kill(const Container& container);

// The report of a container that is being torn down. Make it while the cgroup still exists.
class FinalReport {
 public:
  // `cause` is the failure that undid a `create` or `run`, if any.
  FinalReport(const Context& context, Container& container, const Error* cause);

  // Call it when only the state folder is left, and again if that cannot be removed.
  void store(const Result<>& clean_up);

  // Hands what was last stored to the context.
  void announce() const;

 private:
  const Context& context_;
  Container& container_;
  const Error* cause_;
  report::Usage usage_;
  std::optional<report::Report> report_;
};

}  // namespace cordon::ops
