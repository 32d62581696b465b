#include "selftest/verdict.h"

#include <algorithm>

#include "base/text.h"
#include "report/run_record.h"

namespace cordon::selftest {
namespace {

std::optional<Finding> last_word(const Probe& probe, std::string_view output) {
  std::optional<Finding> finding;
  for (std::string_view line : split(output, '\n')) {
    if (take_until(line, ' ') != probe.name) continue;
    const std::string_view word = take_until(line, ' ');
    finding = Finding{word, std::string(line)};
  }
  return finding;
}

Finding ended_by(const Ending& ending, int status) {
  if (ending.status == status) return {kStopped, cordon::format("status {}", status)};
  return {kPassedThrough, cordon::format("it ended with status {}, not {}", ending.status, status)};
}

Finding find(const Probe& probe, const Observation& seen) {
  const Ending& ending = seen.ending;
  const std::optional<Finding> said = last_word(probe, ending.output);
  if (!said) {
    // A runtime that can start nothing refuses this too, but not for this cause.
    const bool names_the_cause = ending.status != 0 && ending.errors.find("CORDON_DEADLINE") != std::string::npos;
    if (probe.evidence == Evidence::kRefusal && names_the_cause) return {kStopped, "it was refused"};
    return {kBroken, ending.summary()};
  }
  if (said->word != kBegan) return *said;
  switch (probe.evidence) {
    case Evidence::kMemoryStatus: return ended_by(ending, report::kStatusMemoryLimit);
    case Evidence::kDeadlineStatus: return ended_by(ending, report::kStatusDeadline);
    case Evidence::kFreeLock:
      if (ending.status != 0) return {kBroken, ending.summary()};
      return seen.lock_is_held ? Finding{kPassedThrough, "it is still alive"} : Finding{kStopped, "it is gone"};
    default: return {kPassedThrough, "it ran"};
  }
}

}  // namespace

Judgement judge(const Probe& probe, const Observation& inside, const Observation& control) {
  Finding found = find(probe, inside);
  Finding outside = find(probe, control);
  Verdict verdict = found.word == kPassedThrough ? Verdict::kBreached : Verdict::kNotRun;
  if (found.word == kStopped) verdict = outside.word == kPassedThrough ? Verdict::kHeld : Verdict::kUnproven;
  return {&probe, verdict, std::move(found.detail), std::move(outside.detail)};
}

bool is_confirmed(const std::vector<Judgement>& judgements) {
  const auto is_sound = [&](const Judgement& each) {
    return each.verdict <= Verdict::kUnproven && std::ranges::any_of(judgements, [&](const Judgement& other) {
             return other.probe->clause == each.probe->clause && other.verdict == Verdict::kHeld;
           });
  };
  return !judgements.empty() && std::ranges::all_of(judgements, is_sound);
}

}  // namespace cordon::selftest
