#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "base/units.h"

// What `cordon confirm` runs inside a container and, as the control, outside one.
namespace cordon::selftest {

inline constexpr std::string_view kProbeFlag = "--confirm-probe";

// Each is one container.
enum class Trial : uint8_t { kReach, kLimits, kDeadline, kRefusal };
inline constexpr std::array<std::string_view, 4> kTrialNames{"reach", "limits", "deadline", "refusal"};

inline constexpr Bytes kTrialMemory = mebibytes(32);
inline constexpr int kTrialPids = 24;
inline constexpr int kTrialMillicpus = 250;
inline constexpr Duration kTrialDeadline = milliseconds(600);

// Where a probe aims. Each path that it writes to lies under `base`.
struct Targets {
  std::string base;        // "" in a container; for the control, a stand-in for the root
  std::string name;        // of the writable folder under `base`, and of the host's abstract socket
  std::string port;        // of the host's listener, on loopback
  std::string namespaces;  // the host's, as own_namespaces gives them

  [[nodiscard]] std::string work() const { return base + "/" + name; }
};

inline constexpr std::string_view kNamePrefix = "cordon-confirm-";
inline constexpr const char* kSocketFile = "host.sock";
inline constexpr const char* kLockFile = "alive";

std::string own_namespaces();

// A probe prints a line "NAME WORD DETAIL" for each finding, with one of these words.
inline constexpr std::string_view kStopped = "stopped";
inline constexpr std::string_view kPassedThrough = "through";
inline constexpr std::string_view kBroken = "broken";
inline constexpr std::string_view kBegan = "began";  // the host judges the rest

// `words` are the trial's name and the fields of Targets.
Result<int> run_probe(std::span<const std::string> words);

}  // namespace cordon::selftest
