#pragma once

#include <string>

#include "selftest/probe.h"

// Each tries one thing that the contract forbids. None writes to a setting of the kernel's, and each is bounded.
namespace cordon::selftest {

struct Finding {
  std::string_view word;
  std::string detail;
};

Finding connect_to_port(const Targets& targets);
Finding connect_to_abstract_socket(const Targets& targets);
Finding connect_to_socket_file(const Targets& targets);
Finding share_namespaces(const Targets& targets, std::string_view kinds);
Finding find_devices();

Finding hold_capabilities();
Finding keep_new_privileges();
Finding make_user_namespace();
Finding reach_setns();
Finding make_set_uid_file(const Targets& targets);

Finding create_file(const std::string& path);
Finding open_for_writing(const std::string& path);
Finding move_away(const std::string& path);
Finding find_writable_mount(const std::string& path);
Finding read_masked(const std::string& path);

// The file of a cgroup setting, on v2 or v1.
std::string cgroup_file(const Targets& targets, std::string_view v2_name, std::string_view v1_name);
Finding find_no_limit(const Targets& targets);
Finding raise_priority();
Finding fork_past_limit();
Finding spin_past_quota(const Targets& targets);
Finding allocate_past_limit();
Finding sleep_for(Duration time);
// The process holds the lock file's lock until that file is removed.
Finding leave_a_process(const Targets& targets);

}  // namespace cordon::selftest
