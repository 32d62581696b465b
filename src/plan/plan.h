#pragma once

#include <string>

#include "harden/harden.h"

namespace cordon::plan {

// All that a launch will do, as data. Only a hardened container gives one.
class Plan {
 public:
  explicit Plan(harden::Hardened<harden::Container> hardened);

  const harden::Container* operator->() const { return &*hardened_; }
  const harden::Container& operator*() const { return *hardened_; }
  [[nodiscard]] const harden::Overrides& overrides() const { return hardened_.overrides(); }
  [[nodiscard]] bool is_sandbox() const { return std::holds_alternative<harden::PodSandbox>(hardened_->lifetime); }

  // Whether any hook runs between the building of the mounts and the change of root.
  [[nodiscard]] bool has_create_hooks() const;

  // The line that the guardian prints when it ends the workload.
  [[nodiscard]] std::string deadline_notice() const;
  [[nodiscard]] std::string memory_notice() const;

 private:
  harden::Hardened<harden::Container> hardened_;
};

std::string memory_notice(const harden::Limits& limits, bool is_sampled = false);

}  // namespace cordon::plan
