#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "survey/host_view.h"

namespace cordon::survey {

// Where a path leads for a program on the host, and what must stay as it is for the path to keep leading there.
struct Route {
  HostFile end;                      // with no descriptor when it is missing; its path has no link in it
  std::vector<std::string> links;    // followed on the way
  std::vector<std::string> detours;  // folders entered and left again by ".."
  bool is_barred = false;            // a folder on the way may not be entered, so the end may well exist

  [[nodiscard]] bool is_folder() const { return end.fd && S_ISDIR(end.status.st_mode); }
  [[nodiscard]] bool is_file() const { return end.fd && S_ISREG(end.status.st_mode); }
};

// Traces paths that a workload may have written, at a bounded cost. It reads links itself, so it takes no magic one,
// and opens with O_PATH alone.
class Tracer {
 public:
  static Result<Tracer> make();

  // `path` is absolute, and of any length.
  Result<Route> trace(std::string_view path);

  // Counts other work, in units of about one system call, against the same limit.
  Result<> spend(uint64_t steps);

 private:
  explicit Tracer(sys::Fd root) : root_(std::move(root)) {}
  Result<Route> trace_by_steps(std::string_view path);

  sys::Fd root_;
  uint64_t steps_ = 0;
};

// Replaces a leading "~" or "~name" by that user's home in `passwd`. Nothing when the user is not listed.
std::optional<std::string> expand_home(std::string_view path, uint32_t own_uid, std::string_view passwd);

}  // namespace cordon::survey
