#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "harden/bind.h"
#include "harden/limits.h"
#include "spec/spec.h"

// What a container gets. Nothing here can express a capability, a writable root or an absent limit.
namespace cordon::harden {

struct Process {
  std::vector<std::string> args;
  std::vector<std::string> env;
  std::string cwd;
  spec::User user;
  bool terminal = false;
  std::optional<spec::ConsoleSize> console_size;
  std::vector<spec::Rlimit> rlimits;
  int oom_score_adjustment = 0;  // never below 0
  spec::Scheduler scheduler;     // never real-time, and never a nice below 0
  spec::IoPriority io_priority;  // never above the default
  std::vector<unsigned> cpus;
  std::optional<unsigned long> personality;
  std::string apparmor_profile;
  std::string selinux_label;
};

// What an `exec` takes from its container. It is stored with the container's state.
struct ExecDefaults {
  uint32_t uid = 0;
  std::string requested_home;  // the first process's HOME before and after hardening
  std::string home;
  int oom_score_adjustment = 0;
  std::optional<unsigned long> personality;
  std::string apparmor_profile;
  std::string selinux_label;
};

struct Deadline {
  Duration after_start;
  std::string ceiling_origin;  // where the ceiling is set, when that and not the request gave the value
};

// A Pod's sandbox: the one container with no deadline. It runs Cordon's own pause and nothing of the caller's.
struct PodSandbox {};

struct Ownership {
  std::optional<uint32_t> mode, uid, gid;  // what is absent is taken from the folder underneath
};

// A folder of the one tmpfs that all scratch space shares.
struct Scratch {
  std::string destination;
  Ownership ownership;
  bool keeps_content = false;  // what the image has there stays visible, under a throw-away layer
  bool is_default = false;     // Cordon's own addition, left out where the image has no place for it
  uint64_t attributes = 0;
};

// A tmpfs with a size of its own.
struct Tmpfs {
  std::string destination;
  Ownership ownership;
  bool keeps_content = false;
  Bytes size;
  uint64_t attributes = 0;
  std::vector<spec::MountOptions::Setting> settings;
};

using Mount = std::variant<Scratch, Tmpfs, Bind>;

// /proc, /dev and /sys are always Cordon's own, and so are not listed.
struct FileSystem {
  std::string root_path;  // empty for a root that holds only the mounts
  Bytes scratch_size;
  std::vector<Mount> mounts;  // in order
  std::vector<std::string> masked_paths;
  std::vector<std::string> read_only_paths;
  std::string mount_label;
};

struct UserNamespace {
  std::string path;  // one to join; otherwise a new one with these maps
  std::vector<IdRange> uids, gids;
};

// The workload's pid, mount, ipc, uts, cgroup and network namespaces are always new, and so are not listed.
struct Namespaces {
  bool engine_wants_network = false;  // the guardian gets a new one, for the engine to plumb
  std::string engine_network_path;    // or joins this one
  std::string uts_to_copy;
  std::optional<UserNamespace> user;
  std::optional<std::vector<spec::TimeOffset>> time;
  std::string hostname;
  std::string domainname;
  std::vector<std::pair<std::string, std::string>> sysctls;  // paths under /proc/sys, and values
};

struct Container {
  Process process;
  std::variant<Deadline, PodSandbox> lifetime;
  Limits limits;
  Namespaces namespaces;
  FileSystem file_system;
  std::optional<spec::SeccompProfile> seccomp;
  spec::Hooks hooks;
  ExecDefaults exec_defaults;
  std::optional<spec::Invocation> invocation;  // only for the `cordon` command

  [[nodiscard]] bool uses_host_network() const { return invocation && invocation->network; }
  [[nodiscard]] bool is_sampled() const { return invocation && invocation->watchdog; }
};

}  // namespace cordon::harden
