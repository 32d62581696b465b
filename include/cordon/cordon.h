#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "policy.h"
#include "results.h"

// Runs commands in Cordon's box by starting the program `cordon`. Any number of threads may call these at once.
namespace cordon {
inline namespace v1 {
#pragma GCC visibility push(default)

struct Options {
  std::string input;                                  // the command's standard input
  std::size_t output_limit = std::size_t{16} << 20U;  // the bytes kept of each output stream
  std::string program;  // the path of `cordon`; by default the one installed with the library, else the one on PATH
};

// A command that was started. Its output is read in the background, so it never waits for the caller.
class Run {
 public:
  Run(Run&& other) noexcept;
  Run& operator=(Run&& other) noexcept;
  // Cancels the run, and waits until it is gone.
  ~Run();

  // Each may be called again, and from several threads at once.
  Completion wait() const;  // NOLINT(modernize-use-nodiscard)
  [[nodiscard]] std::optional<Completion> wait_for(std::chrono::nanoseconds timeout) const;
  [[nodiscard]] std::optional<Completion> poll() const { return wait_for({}); }
  // Sends TERM, and KILL after the policy's signal_grace. It does not wait.
  void cancel() const;

 private:
  friend Run start(const std::vector<std::string>& argv, const Policy& policy, const Options& options);
  class State;
  explicit Run(std::unique_ptr<State> state);
  [[nodiscard]] State& state() const;
  std::unique_ptr<State> state_;
};

Completion run(const std::vector<std::string>& argv, const Policy& policy, const Options& options = {});
[[nodiscard]] Run start(const std::vector<std::string>& argv, const Policy& policy, const Options& options = {});

// The same for a line of /bin/sh.
Completion run_shell(const std::string& line, const Policy& policy, const Options& options = {});
[[nodiscard]] Run start_shell(const std::string& line, const Policy& policy, const Options& options = {});

// Launches nothing. Throws if the run would be refused.
[[nodiscard]] Inspection inspect(const std::vector<std::string>& argv, const Policy& policy,
                                 const Options& options = {});

// Whether `cordon` is there and can enforce hard limits for this user. Launches nothing.
[[nodiscard]] Verdict available(const Options& options = {});

// Runs a real probe, with a control, for every clause of the contract.
[[nodiscard]] Verdict confirm(const Options& options = {});

// Replaces this process with `cordon`, which runs this program again, with the same arguments, inside the box. There
// it returns. It tells the two apart by the variable CORDON_RELAUNCH_DEPTH, which stops a loop and is no security
// boundary: whoever starts the program can set it.
void relaunch(const Policy& policy, const Options& options = {});

#pragma GCC visibility pop
}  // namespace v1
}  // namespace cordon
