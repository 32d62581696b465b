#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cordon::spec {

// The caller's linux.seccomp. Its architectures are checked and dropped, as Cordon's own filter allows only the native.
struct SeccompProfile {
  struct Action {
    enum class Kind : uint8_t { kKillProcess, kKillThread, kTrap, kErrno, kNotify, kTrace, kLog, kAllow };
    Kind kind = Kind::kErrno;
    uint16_t value = 1;  // errnoRet, for kErrno and kTrace; EPERM when none is given
  };
  struct Comparison {
    enum class Operator : uint8_t { kNotEqual, kLess, kLessOrEqual, kEqual, kGreaterOrEqual, kGreater, kMaskedEqual };
    unsigned index = 0;  // 0 to 5
    Operator op = Operator::kEqual;
    uint64_t value = 0;
    uint64_t value_two = 0;
  };
  struct Rule {
    std::vector<std::string> names;
    Action action;
    std::vector<Comparison> comparisons;
  };

  Action default_action;
  std::vector<Rule> rules;
  std::vector<std::string> flags;  // known SECCOMP_FILTER_FLAG_ names
};

}  // namespace cordon::spec
