// libFuzzer's entry points. It leaves flags with two dashes alone, so `--target=NAME` picks the target.

#include <cstdio>
#include <cstdlib>
#include <span>

#include "fuzz/json_mutator.h"
#include "fuzz/targets.h"

namespace cordon::fuzz {
namespace {

constexpr std::pair<std::string_view, Target*> kTargets[] = {
    {"config", config},   {"process", process}, {"policies", policies}, {"contract", contract}, {"state", state},
    {"budgets", budgets}, {"git", git},         {"engines", engines},   {"tables", tables},
};

Target* chosen = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* count, char*** words) {
  for (const std::string_view word : std::span(*words, *count)) {
    for (const auto& [name, target] : kTargets) {
      if (word == cordon::format("--target={}", name)) chosen = target;
    }
  }
  if (chosen != nullptr) return 0;
  std::fputs("give --target=NAME, where NAME is a folder in tests/fuzz/seeds\n", stderr);
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  chosen({data, size});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t room, unsigned seed) {
  // One in four is left to libFuzzer, to try the syntax too.
  const auto mutant = seed % 4 == 0 ? std::nullopt : mutate_json({data, size}, seed);
  if (!mutant || mutant->size() > room) return LLVMFuzzerMutate(data, size, room);
  return mutant->copy(data, room);
}

}  // namespace cordon::fuzz
