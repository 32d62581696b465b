#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cgroup/cgroup.h"
#include "harden/container.h"

namespace cordon::store {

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
};

std::string encode_state(const State& state);
Result<State> decode_state(std::string_view text);

}  // namespace cordon::store
