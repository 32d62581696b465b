#pragma once

#include <linux/filter.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "spec/seccomp_profile.h"

namespace cordon::seccomp {

// The caller's profile, compiled. With no instructions it stands for no profile.
struct Filter {
  std::vector<sock_filter> instructions;
  unsigned flags = 0;  // SECCOMP_FILTER_FLAG_ bits
};

// Looks in `cache_folder` first. A cache that is missing, damaged or read-only costs only time.
// On a miss it forks and reaps a child.
Result<Filter> compile(const spec::SeccompProfile& profile, const std::string& cache_folder);

// Base64 text, with a version and a checksum, for the container's state.
std::string encode(const Filter& filter);
Result<Filter> decode(std::string_view text);

// Cordon's own allow-lists, made when Cordon is built.
std::span<const sock_filter> workload_filter();
std::span<const sock_filter> guardian_filter();

// Needs no_new_privs. On success it allocates nothing and makes one system call.
Result<> load(std::span<const sock_filter> instructions, unsigned flags = 0);

// Makes calls that the workload's filter must refuse, and that nothing else would refuse in the same way.
// Call it before the caller's filter is loaded, whose answers would take precedence.
Result<> probe_workload_filter();

}  // namespace cordon::seccomp
