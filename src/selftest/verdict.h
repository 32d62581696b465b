#pragma once

#include <array>
#include <string>
#include <vector>

#include "selftest/catalogue.h"
#include "selftest/task.h"

namespace cordon::selftest {

// kUnproven: the attempt was stopped, but so was its control. kNotRun: the probe gave no answer.
enum class Verdict : uint8_t { kHeld, kUnproven, kBreached, kNotRun };
inline constexpr std::array<std::string_view, 4> kVerdictNames{"held", "unproven", "breached", "not-run"};

// How one trial went, in a container or as the control.
struct Observation {
  Ending ending;
  bool lock_is_held = false;  // afterwards
};

struct Judgement {
  const Probe* probe = nullptr;
  Verdict verdict = Verdict::kNotRun;
  std::string detail;
  std::string control;
};

Judgement judge(const Probe& probe, const Observation& inside, const Observation& control);

// Nothing was breached or not run, and each clause has a probe that held.
bool is_confirmed(const std::vector<Judgement>& judgements);

}  // namespace cordon::selftest
