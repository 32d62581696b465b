#pragma once

#include <string>
#include <vector>

#include "harden/container.h"
#include "seccomp/filter.h"

namespace cordon::launch {

// A program that the confined process has found and may run. Errors use the words that engines turn into 126 and 127.
class Command {
 public:
  static Result<Command> find(const harden::Process& process);

  // Returns only on failure.
  [[nodiscard]] Error execute(const seccomp::Filter& filter) const;

 private:
  Command(const harden::Process& process, std::string path);

  const harden::Process* process_;
  std::string path_;
  std::vector<char*> args_;
  std::vector<char*> env_;
};

}  // namespace cordon::launch
