#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace cordon {
// The library exports this namespace and nothing else.
inline namespace v1 {
#pragma GCC visibility push(default)

// A bad argument, or a failure to start `cordon`. What became of a command is never an exception.
class Exception : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  ~Exception() override;
};

// What a command may use. A new policy grants nothing, and has the default limits. A bad value throws at once.
class Policy {
 public:
  Policy();
  Policy(const Policy& other);
  Policy& operator=(const Policy& other);
  ~Policy();

  // The system's programs and libraries, read-only.
  static Policy system();
  // The same, with `folder` writable and as the place to start.
  static Policy workspace(std::string_view folder = ".");

  // In the format of `cordon --policy FILE`.
  static Policy from_json(std::string_view text);
  static Policy from_file(const std::string& path);
  [[nodiscard]] std::string to_json() const;

  // Paths and presets are united. For the rest, `later` wins where it says anything.
  Policy& merge(const Policy& later);

  // A relative path counts from the current folder when the run starts, and "~" is the home folder.
  Policy& read_only(std::string_view path);
  Policy& read_write(std::string_view path);
  Policy& tmpfs(std::string_view path);
  Policy& working_dir(std::string_view path);

  // "system", "brew", "python", "ruby", "node" or "rust".
  Policy& preset(std::string_view name);
  Policy& python(std::string_view interpreter);
  Policy& python_venv(std::string_view folder);
  Policy& ruby(std::string_view interpreter);

  Policy& env(std::string_view name, std::string_view value);
  Policy& pass_env(std::string_view name);
  Policy& unset_env(std::string_view name);
  Policy& allow_network(bool allowed = true);

  Policy& memory(std::uint64_t bytes);
  Policy& memory(std::string_view size);  // "512MiB"
  Policy& deadline(std::chrono::nanoseconds time);
  Policy& pids(std::uint64_t count);
  Policy& cpus(double count);
  // The time from TERM to KILL: at the deadline, and when the run is cancelled. Both are zero unless set.
  Policy& limit_grace(std::chrono::nanoseconds time);
  Policy& signal_grace(std::chrono::nanoseconds time);

  // Any other key of the JSON format, with its value as a flag would spell it: set("limits.wait_for", "workload").
  Policy& set(std::string_view key, std::string_view value);

 private:
  friend struct PolicyAccess;
  struct Settings;
  std::unique_ptr<Settings> settings_;
};

#pragma GCC visibility pop
}  // namespace v1
}  // namespace cordon
