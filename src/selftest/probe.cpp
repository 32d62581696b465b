#include "selftest/probe.h"

#include "base/text.h"
#include "selftest/catalogue.h"
#include "sys/file.h"

namespace cordon::selftest {
namespace {

Result<> tell(const Probe& probe, const Finding& finding) {
  return sys::write_all(sys::BorrowedFd(STDOUT_FILENO),
                        cordon::format("{} {} {}\n", probe.name, finding.word, finding.detail));
}

// So that nobody can aim the probes at a real root or repository by mistake.
bool is_a_stage(const Targets& targets) {
  return targets.name.starts_with(kNamePrefix) && targets.name.find('/') == std::string::npos &&
         ::access(cordon::format("{}/{}", targets.work(), kLockFile).c_str(), F_OK) == 0;
}

}  // namespace

std::string own_namespaces() {
  std::string names;
  for (const std::string_view kind : split("net pid ipc uts mnt cgroup", ' ')) {
    names += sys::read_link(sys::kCwd, cordon::format("/proc/self/ns/{}", kind)).value_or("");
  }
  return names;
}

Result<int> run_probe(std::span<const std::string> words) {
  const Targets targets = words.size() == 5 ? Targets{words[1], words[2], words[3], words[4]} : Targets{};
  if (!is_a_stage(targets)) return fail("probe: the folder to aim at is missing; run `cordon confirm`");
  for (const Probe& probe : probes()) {
    if (kTrialNames[static_cast<size_t>(probe.trial)] != words[0]) continue;
    if (probe.evidence != Evidence::kOwnWord) TRY(tell(probe, {kBegan, ""}));
    TRY(tell(probe, probe.attempt(targets)));
  }
  return 0;
}

}  // namespace cordon::selftest
