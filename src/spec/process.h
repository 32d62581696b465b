#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cordon::spec {

struct User {
  uint32_t uid = 0;
  uint32_t gid = 0;
  std::vector<uint32_t> groups;
  std::optional<uint32_t> umask;
};

struct ConsoleSize {
  uint16_t rows = 0;
  uint16_t columns = 0;
};

struct Rlimit {
  std::string name;  // "RLIMIT_NOFILE"
  int resource = 0;
  uint64_t soft = 0;
  uint64_t hard = 0;
};

struct Scheduler {
  uint32_t policy = 0;  // a SCHED_ number
  int32_t nice = 0;
};

struct IoPriority {
  enum class Class { kRealTime = 1, kBestEffort = 2, kIdle = 3 };
  Class io_class = Class::kBestEffort;
  int level = 0;  // 0, the highest, to 7
};

struct Process {
  std::vector<std::string> args;  // not empty
  std::vector<std::string> env;   // NAME=VALUE
  std::string cwd = "/";          // absolute
  User user;
  bool terminal = false;
  std::optional<ConsoleSize> console_size;
  std::vector<std::string> capabilities;  // the union of the five sets
  bool no_new_privileges = false;
  std::vector<Rlimit> rlimits;
  std::optional<int> oom_score_adjustment;
  std::optional<Scheduler> scheduler;
  std::optional<IoPriority> io_priority;
  std::vector<unsigned> exec_cpus;  // execCPUAffinity.final
  std::string apparmor_profile;
  std::string selinux_label;
  std::vector<std::string> unapplied_fields;  // for `exec`; those of a whole config are in Spec
};

}  // namespace cordon::spec
