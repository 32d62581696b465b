#pragma once

#include <linux/audit.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace cordon::seccomp {

#if defined(__x86_64__)
inline constexpr uint32_t kNativeArchitecture = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__) && defined(__AARCH64EL__)
inline constexpr uint32_t kNativeArchitecture = AUDIT_ARCH_AARCH64;
#else
#error "Cordon's system-call filters cover x86-64 and little-endian AArch64"
#endif

// From 424 up every architecture has the same numbers. The headers and libseccomp at hand may not know them all.
inline constexpr uint32_t kFirstRecentCall = 424;
// clang-format off
inline constexpr auto kRecentCalls = std::to_array<std::string_view>({
    "pidfd_send_signal", "io_uring_setup", "io_uring_enter", "io_uring_register", "open_tree", "move_mount", "fsopen",
    "fsconfig", "fsmount", "fspick", "pidfd_open", "clone3", "close_range", "openat2", "pidfd_getfd", "faccessat2",
    "process_madvise", "epoll_pwait2", "mount_setattr", "quotactl_fd", "landlock_create_ruleset", "landlock_add_rule",
    "landlock_restrict_self", "memfd_secret", "process_mrelease", "futex_waitv", "set_mempolicy_home_node", "cachestat",
    "fchmodat2", "map_shadow_stack", "futex_wake", "futex_wait", "futex_requeue", "statmount", "listmount",
    "lsm_get_self_attr", "lsm_set_self_attr", "lsm_list_modules", "mseal", "setxattrat", "getxattrat", "listxattrat",
    "removexattrat", "open_tree_attr", "file_getattr", "file_setattr",
});
// clang-format on

constexpr std::optional<uint32_t> find_recent_call(std::string_view name) {
#ifdef __x86_64__
  if (name == "uretprobe") return 335;
  if (name == "uprobe") return 336;
#endif
  for (uint32_t index = 0; index < kRecentCalls.size(); ++index) {
    if (kRecentCalls[index] == name) return kFirstRecentCall + index;
  }
  return std::nullopt;
}

// A misspelt name stops the build.
consteval uint32_t recent_call(std::string_view name) { return find_recent_call(name).value(); }

}  // namespace cordon::seccomp
