#include <linux/seccomp.h>

#include <algorithm>

#include "seccomp/cache.h"
#include "seccomp/filter.h"
#include "seccomp/shrink.h"
#include "seccomp/translate.h"

namespace cordon::seccomp {
namespace {

// libseccomp's time grows faster than its input. The engines' own profiles have under 500 names and 20 comparisons.
constexpr size_t kMostNames = 4096;
constexpr size_t kMostComparisons = 1024;

Result<> check_size(const spec::SeccompProfile& profile) {
  size_t names = 0;
  size_t comparisons = 0;
  for (const auto& rule : profile.rules) {
    names += rule.names.size();
    comparisons += rule.names.size() * rule.comparisons.size();
  }
  if (names > kMostNames) return fail("it names {} calls, and the limit is {}", names, kMostNames);
  if (comparisons > kMostComparisons) {
    return fail("it has {} comparisons, counting each once per name, and the limit is {}", comparisons,
                kMostComparisons);
  }
  return {};
}

// The other flags are for threads and listeners, of which there are none, or would turn a CPU mitigation off.
unsigned flags_of(const spec::SeccompProfile& profile) {
  const bool logs = std::count(profile.flags.begin(), profile.flags.end(), "SECCOMP_FILTER_FLAG_LOG") > 0;
  return logs ? SECCOMP_FILTER_FLAG_LOG : 0;
}

}  // namespace

Result<Filter> compile(const spec::SeccompProfile& profile, const std::string& cache_folder) {
  TRY(in_context("linux.seccomp", check_size(profile)));
  const std::string key = cache_key(profile);
  if (auto cached = read_cached(cache_folder, key)) return cached;

  TRY_ASSIGN(const Translation translation, translate(profile));
  Filter filter{.flags = flags_of(profile)};
  TRY_ASSIGN(filter.instructions, in_context("linux.seccomp", shrink(translation)));
  static_cast<void>(write_cached(cache_folder, key, filter));  // a failure only costs the next start time
  return filter;
}

}  // namespace cordon::seccomp
