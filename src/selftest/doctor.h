#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

// What this host offers the calling user, found without starting a container.
namespace cordon::selftest {

// kWarning: runs work, but some use does not. kFailed: no run with hard limits would start.
enum class Health : uint8_t { kOk, kWarning, kFailed };
inline constexpr std::array<std::string_view, 3> kHealthNames{"ok", "warning", "failed"};

struct Check {
  std::string name;
  Health health = Health::kOk;
  std::string detail;
  std::string remedy;  // for each that is not kOk
};

// Whether `cordon` would get its cgroup from systemd.
bool uses_systemd();

std::vector<Check> check_kernel();
std::vector<Check> check_limits();
std::vector<Check> check_settings();

Check judge_release(std::string_view release);

struct UserNamespaces {
  int error = 0;  // of making one, and using a capability in it
  bool apparmor_restricts = false;
  bool needed = false;
};

Check judge_user_namespaces(const UserNamespaces& facts);

}  // namespace cordon::selftest
