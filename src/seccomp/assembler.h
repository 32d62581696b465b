#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "seccomp/calls.h"

namespace cordon::seccomp {

// Where a program goes next: to a verdict, or to an instruction that is already written.
struct Target {
  bool is_verdict = true;
  uint32_t value = SECCOMP_RET_KILL_PROCESS;  // the verdict, or the instruction's distance from the program's end
  constexpr bool operator==(const Target&) const = default;
};

constexpr Target verdict(uint32_t action) { return {true, action}; }
constexpr Target refuse_with(uint32_t code) { return verdict(SECCOMP_RET_ERRNO | code); }
inline constexpr Target kAllow = verdict(SECCOMP_RET_ALLOW);
inline constexpr Target kKill = verdict(SECCOMP_RET_KILL_PROCESS);

// The call numbers from `first` up to the next range's.
struct CallRange {
  uint32_t first = 0;
  Target target;
};

inline constexpr uint16_t kLoad = BPF_LD | BPF_W | BPF_ABS;
inline constexpr uint16_t kMask = BPF_ALU | BPF_AND | BPF_K;
inline constexpr uint16_t kReturn = BPF_RET | BPF_K;
inline constexpr uint16_t kJump = BPF_JMP | BPF_JA;
inline constexpr uint16_t kIfEqual = BPF_JMP | BPF_JEQ | BPF_K;
inline constexpr uint16_t kIfAbove = BPF_JMP | BPF_JGT | BPF_K;
inline constexpr uint16_t kIfAtLeast = BPF_JMP | BPF_JGE | BPF_K;
inline constexpr uint16_t kIfAnyBit = BPF_JMP | BPF_JSET | BPF_K;

// Writes classic BPF from the last instruction to the first. Jumps only go forward, so each one's length is known.
class Assembler {
 public:
  // A load or a mask, and then `next`.
  constexpr Target step(uint16_t code, uint32_t operand, Target next) {
    reach(next, 0);
    return prepend({code, 0, 0, operand});
  }

  constexpr Target branch(uint16_t code, uint32_t operand, Target yes, Target no) {
    if (yes == no) return yes;
    const uint32_t yes_place = reach(yes, UINT8_MAX - 1);  // reaching `no` may put one more in between
    const uint32_t no_place = reach(no, UINT8_MAX);
    return prepend({code, static_cast<uint8_t>(size_ - yes_place), static_cast<uint8_t>(size_ - no_place), operand});
  }

  // Completes the program. The ranges rise from 0, and any other architecture is killed. The search uses only
  // instructions that the kernel can evaluate ahead, so a call that is always allowed never runs the filter.
  constexpr void dispatch(std::span<CallRange> ranges) {
    const auto same_target = [](const CallRange& a, const CallRange& b) { return a.target == b.target; };
    const auto merged = ranges.first(std::unique(ranges.begin(), ranges.end(), same_target) - ranges.begin());
    const Target native = step(kLoad, offsetof(seccomp_data, nr), search(merged, uint64_t{1} << 32));
    step(kLoad, offsetof(seccomp_data, arch), branch(kIfEqual, kNativeArchitecture, native, kKill));
  }

  // When true, the instructions are no program.
  [[nodiscard]] constexpr bool overflowed() const { return overflowed_; }
  [[nodiscard]] constexpr std::span<const sock_filter> instructions() const { return std::span(code_).last(size_); }

 private:
  constexpr Target prepend(sock_filter instruction) {
    if (size_ == code_.size()) {
      overflowed_ = true;
    } else {
      code_[code_.size() - ++size_] = instruction;
    }
    return {false, size_};
  }

  [[nodiscard]] constexpr bool leads_to(uint32_t place, Target target) const {
    const sock_filter& instruction = code_[code_.size() - place];
    if (target.is_verdict) return instruction.code == kReturn && instruction.k == target.value;
    return instruction.code == kJump && place - 1 - instruction.k == target.value;
  }

  // The place of an instruction that leads to `target` and lies at most `limit` ahead. Writes one if there is none.
  constexpr uint32_t reach(Target target, uint32_t limit) {
    if (!target.is_verdict && size_ - target.value <= limit) return target.value;
    for (uint32_t place = size_; place > 0 && size_ - place <= limit; --place) {
      if (leads_to(place, target)) return place;
    }
    if (target.is_verdict) return prepend({kReturn, 0, 0, target.value}).value;
    return prepend({kJump, 0, 0, size_ - target.value}).value;
  }

  // Whether the ranges are `common` but for a few single calls, which take one test each where bounds take two.
  static constexpr bool has_few_exceptions(std::span<const CallRange> ranges, uint64_t end, Target common) {
    constexpr size_t kMostExceptions = 4;
    size_t exceptions = 0;
    for (size_t index = 0; index < ranges.size(); ++index) {
      if (ranges[index].target == common) continue;
      const uint64_t next = index + 1 < ranges.size() ? ranges[index + 1].first : end;
      if (next - ranges[index].first > 1 || ++exceptions > kMostExceptions) return false;
    }
    return true;
  }

  constexpr Target search(std::span<const CallRange> ranges, uint64_t end) {
    for (const Target common : {ranges.front().target, ranges.back().target}) {
      if (!has_few_exceptions(ranges, end, common)) continue;
      Target rest = common;
      for (const CallRange& range : ranges) {
        if (range.target != common) rest = branch(kIfEqual, range.first, range.target, rest);
      }
      return rest;
    }
    const size_t middle = ranges.size() / 2;
    const Target upper = search(ranges.subspan(middle), end);
    const Target lower = search(ranges.first(middle), ranges[middle].first);
    return branch(kIfAtLeast, ranges[middle].first, upper, lower);
  }

  std::array<sock_filter, BPF_MAXINSNS> code_{};
  uint32_t size_ = 0;
  bool overflowed_ = false;
};

}  // namespace cordon::seccomp
