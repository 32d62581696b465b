#pragma once

#include <linux/seccomp.h>

#include <array>
#include <functional>
#include <initializer_list>
#include <span>

#include "seccomp/calls.h"
#include "seccomp/filter.h"

namespace cordon::seccomp {

using Profile = spec::SeccompProfile;
using Kind = Profile::Action::Kind;
using Operator = Profile::Comparison::Operator;
using Program = std::span<const sock_filter>;
using Arguments = std::array<uint64_t, 6>;

constexpr uint32_t errno_verdict(uint32_t code) { return SECCOMP_RET_ERRNO | code; }

// What the kernel would make of the program.
uint32_t evaluate(Program program, uint32_t number, Arguments arguments = {},
                  uint32_t architecture = kNativeArchitecture);

// Runs `call` in a child under the filters. Gives 0 for success, errno for failure, or 128 plus a fatal signal.
int outcome_under(std::initializer_list<Program> filters, const std::function<long()>& call);

// Allows most calls by name and a few by argument, as the engines' profiles do.
Profile engine_like_profile();

}  // namespace cordon::seccomp
