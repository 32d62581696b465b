#pragma once

#include "harden/container.h"
#include "harden/host_facts.h"
#include "harden/override.h"
#include "policy/host_policy.h"
#include "spec/spec.h"

namespace cordon::harden {

// A value that has been through every rule. Only the two functions below can make one.
template <class T>
class Hardened {
 public:
  const T* operator->() const { return &value_; }
  const T& operator*() const { return value_; }
  [[nodiscard]] const Overrides& overrides() const { return overrides_; }

 private:
  friend struct Rules;
  Hardened(T value, Overrides overrides) : value_(std::move(value)), overrides_(std::move(overrides)) {}

  T value_;
  Overrides overrides_;
};

// Whether the config is that of a Pod's sandbox. Anyone can claim so, and gains nothing by it.
bool is_pod_sandbox(const spec::Spec& spec);

Result<Hardened<Container>> harden(const spec::Spec& spec, const policy::HostPolicy& policy, const HostFacts& facts);

Result<Hardened<Process>> harden_exec(const spec::Process& process, const ExecDefaults& container,
                                      const ProcessFacts& facts);

}  // namespace cordon::harden
