#pragma once

#include <string>
#include <vector>

#include "sys/process.h"

namespace cordon::selftest {

using Words = std::vector<std::string>;

// errno, or 0 when a system call succeeded.
inline int error_of(long returned) { return returned < 0 ? errno : 0; }
// The same for a call that is made in a child, so that its effect ends there.
int error_in_child(int (*call)());

struct Ending {
  int status = 125;
  std::string output;
  std::string errors;

  // "status 1: the last line of its errors"
  [[nodiscard]] std::string summary() const;
};

// Another program at work, with no input. A failure to start it is one more way for it to end.
class Task {
 public:
  // The program is looked for on PATH, and runs in `folder`.
  Task(const Words& command, const std::string& folder);

  // Kills it if it takes too long.
  Ending finish();

 private:
  Result<> start(const Words& command, const std::string& folder);
  Result<Ending> wait();

  sys::Fd output_;
  sys::Fd errors_;
  sys::Child child_;
  Duration give_up_at_;
  Result<> started_;
};

}  // namespace cordon::selftest
