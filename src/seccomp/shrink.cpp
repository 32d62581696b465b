#include "seccomp/shrink.h"

#include <algorithm>
#include <memory>
#include <optional>

#include "seccomp/assembler.h"

namespace cordon::seccomp {
namespace {

using Program = std::span<const sock_filter>;

bool is_comparison(uint16_t code) { return code == kIfEqual || code == kIfAbove || code == kIfAtLeast; }

// Whether all that follows can rely on the program: it has only the usual instructions, and never runs off its end.
bool is_understood(Program program) {
  for (size_t at = 0; at < program.size(); ++at) {
    const auto [code, yes, no, operand] = program[at];
    if (code == kReturn) continue;
    if (code != kLoad && code != kMask && code != kJump && !is_comparison(code)) return false;
    if (at + 1 + (code == kJump ? operand : std::max<uint32_t>(yes, no)) >= program.size()) return false;
  }
  return !program.empty();
}

// The program compares the call's number only with its own constants, so its course can change only at these.
std::vector<uint32_t> turning_points(const Translation& translation) {
  std::vector<uint32_t> numbers{0, translation.first_absent.value_or(0)};
  for (const sock_filter& instruction : translation.instructions) {
    if (is_comparison(instruction.code)) numbers.insert(numbers.end(), {instruction.k, instruction.k + 1});
  }
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

bool holds(const sock_filter& comparison, uint32_t value) {
  if (comparison.code == kIfEqual) return value == comparison.k;
  return comparison.code == kIfAbove ? value > comparison.k : value >= comparison.k;
}

// Runs the program for a native call until it returns or loads an argument, and gives that instruction's index.
Result<size_t> run_until_argument(Program program, uint32_t number) {
  uint32_t value = 0;
  for (size_t at = 0;; ++at) {
    const sock_filter& instruction = program[at];
    if (instruction.code == kMask) return fail("libseccomp masked a call's number, which Cordon does not expect");
    if (instruction.code == kJump) {
      at += instruction.k;
    } else if (is_comparison(instruction.code)) {
      at += holds(instruction, value) ? instruction.jt : instruction.jf;
    } else if (instruction.code == kLoad && instruction.k == offsetof(seccomp_data, nr)) {
      value = number;
    } else if (instruction.code == kLoad && instruction.k == offsetof(seccomp_data, arch)) {
      value = kNativeArchitecture;
    } else {
      return at;
    }
  }
}

// Copies parts of a program into an assembler, each instruction at most once.
class Copier {
 public:
  Copier(Program program, Assembler& code) : program_(program), code_(code), copies_(program.size()) {}

  // The instruction, with all that can follow it.
  Target copy(size_t at) {
    if (!copies_[at]) copies_[at] = assemble(at);
    return *copies_[at];
  }

 private:
  Target assemble(size_t at) {
    const auto [code, yes, no, operand] = program_[at];
    if (code == kReturn) return verdict(operand);
    if (code == kJump) return copy(at + 1 + operand);
    if (!is_comparison(code)) {
      const Target next = copy(at + 1);
      return next.is_verdict ? next : code_.step(code, operand, next);
    }
    const Target if_yes = copy(at + 1 + yes);
    return code_.branch(code, operand, if_yes, copy(at + 1 + no));
  }

  Program program_;
  Assembler& code_;
  std::vector<std::optional<Target>> copies_;
};

}  // namespace

Result<std::vector<sock_filter>> shrink(const Translation& translation) {
  const Program program = translation.instructions;
  if (!is_understood(program)) return fail("libseccomp wrote a program that Cordon cannot read");
  const auto code = std::make_unique<Assembler>();
  Copier copier(program, *code);
  std::vector<CallRange> ranges;
  for (const uint32_t number : turning_points(translation)) {
    if (translation.first_absent == number) {
      ranges.push_back({number, refuse_with(ENOSYS)});
      break;
    }
    TRY_ASSIGN(const size_t rest, run_until_argument(program, number));
    ranges.push_back({number, copier.copy(rest)});
  }
  code->dispatch(ranges);
  if (code->overflowed()) {
    return fail("it needs more than the kernel's {} instructions; test fewer arguments", BPF_MAXINSNS);
  }
  return std::vector(code->instructions().begin(), code->instructions().end());
}

}  // namespace cordon::seccomp
