#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "admission/admission.h"
#include "cgroup/cgroup.h"
#include "harden/container.h"
#include "report/report.h"

namespace cordon::store {

// What only a report, the timekeeper and `cordon clean` need to know.
struct Origin {
  std::string program;
  std::optional<int64_t> deadline_ns;
  std::optional<int64_t> grace_ns;  // after the deadline
  std::vector<report::Workspace> workspaces;
  std::string history;  // the folder, which a later call may lack the environment to find
  // The process that is to delete the container. One that started after `created_at`, since boot, only has its pid.
  int64_t keeper = 0;
  int64_t created_at = 0;
  uint64_t pid_namespace = 0;  // its inode
  std::string pid_file;        // absolute. An engine keeps it for as long as it knows the container
};

// What later verbs need to know of a container. What changes as it runs is in the run record.
struct State {
  std::string oci_version;
  std::string bundle;  // empty when the container came from no bundle
  std::string rootfs;
  std::map<std::string, std::string> annotations;
  std::string created;  // RFC 3339
  std::string boot_id;
  uint32_t owner = 0;
  std::string host_policy;  // the file that was named; empty for the default
  bool is_sandbox = false;
  cgroup::Location cgroup;
  harden::Limits limits;
  harden::Overrides overrides;
  harden::ExecDefaults exec_defaults;
  std::string filter;  // as seccomp encodes it
  std::vector<spec::Hook> poststart, poststop;
  Origin origin;
  std::optional<admission::Seal> seal;
  std::string refusal;  // why it was not admitted for release
};

std::string encode_state(const State& state);
Result<State> decode_state(std::string_view text);

}  // namespace cordon::store
