#pragma once

#include <span>

#include "harden/bind.h"

namespace cordon::harden {

// Each guard and pin is a mount, and the kernel allows a namespace 100,000.
inline constexpr size_t kMostGuardMounts = 30'000;

// Fills the bind's guards with those that its attributes and the other guards leave needed, and then its pins.
Result<> arrange_guards(std::span<const Guard> found, Bind& bind);

}  // namespace cordon::harden
