#include "selftest/confirm.h"

#include <sys/file.h>

#include <csignal>

#include "base/path.h"
#include "sys/file.h"

namespace cordon::selftest {
namespace {

// Puts off a request to end until all that was made has been removed.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held{};
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) ::sigaddset(&held, signal);
    ::sigprocmask(SIG_BLOCK, &held, &previous_);
  }
  HeldSignals(const HeldSignals&) = delete;
  ~HeldSignals() { ::sigprocmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

Observation observe(Task& task, const std::string& work) {
  Observation seen{task.finish()};
  const auto lock = sys::open(path::join(work, kLockFile), O_RDONLY);
  seen.lock_is_held = !lock || ::flock(lock->get(), LOCK_SH | LOCK_NB) < 0;
  return seen;
}

std::vector<Judgement> run_trials(const Launcher& launcher, const Stage& stage) {
  std::vector<Task> containers;
  std::vector<Task> controls;
  for (size_t trial = 0; trial < kTrialNames.size(); ++trial) {
    containers.push_back(launcher.start(static_cast<Trial>(trial)));
    controls.push_back(launcher.start_control(static_cast<Trial>(trial)));
  }
  std::vector<std::pair<Observation, Observation>> seen;
  seen.reserve(kTrialNames.size());
  for (size_t trial = 0; trial < kTrialNames.size(); ++trial) {
    seen.emplace_back(observe(containers[trial], stage.work()), observe(controls[trial], stage.control().work()));
  }
  std::vector<Judgement> judgements;
  for (const Probe& probe : probes()) {
    const auto& [inside, control] = seen[static_cast<size_t>(probe.trial)];
    judgements.push_back(judge(probe, inside, control));
  }
  return judgements;
}

}  // namespace

Result<std::vector<Judgement>> confirm(const Subject& subject) {
  const HeldSignals held;
  Stage stage;
  TRY(stage.build());
  Launcher launcher(subject, stage);
  TRY(launcher.prepare());
  std::vector<Judgement> judgements = run_trials(launcher, stage);
  TRY(launcher.clean_up());
  return judgements;
}

}  // namespace cordon::selftest
