// Cordon's own filters. The compiler runs all of this, and only the finished programs reach the binary.
#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/personality.h>
#include <sys/socket.h>
#include <sys/stat.h>

// After libc's headers, whose definitions it would repeat.
#include <linux/netlink.h>

#include <initializer_list>

#include "seccomp/assembler.h"
#include "seccomp/filter.h"
#include "seccomp/workload_calls.h"

namespace cordon::seccomp {
namespace {

constexpr Target kForbidden = refuse_with(EPERM);
constexpr Target kAbsent = refuse_with(ENOSYS);

struct Case {
  uint32_t value;
  Target target;
};

// The kernel ignores the high half of every argument that is tested here, so the tests must too.
constexpr Target load_low_half(Assembler& code, uint32_t argument, Target next) {
  return code.step(kLoad, static_cast<uint32_t>(offsetof(seccomp_data, args) + argument * sizeof(uint64_t)), next);
}

constexpr Target if_any_bit(Assembler& code, uint32_t argument, uint32_t bits, Target yes, Target no) {
  return load_low_half(code, argument, code.branch(kIfAnyBit, bits, yes, no));
}

constexpr Target choose(Assembler& code, uint32_t argument, std::initializer_list<Case> cases, Target otherwise,
                        uint32_t mask = UINT32_MAX) {
  Target rest = otherwise;
  for (const Case& each : cases) rest = code.branch(kIfEqual, each.value, each.target, rest);
  return load_low_half(code, argument, mask == UINT32_MAX ? rest : code.step(kMask, mask, rest));
}

constexpr Target check_clone(Assembler& code) {
  // CLONE_NEWTIME's bit belongs to the exit signal in this call.
  constexpr uint32_t kNamespaces =
      CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET;
  return if_any_bit(code, 0, kNamespaces, kForbidden, kAllow);
}

constexpr Target check_unshare(Assembler& code) {
  constexpr uint32_t kHarmless = CLONE_FILES | CLONE_FS | CLONE_SYSVSEM | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM;
  return if_any_bit(code, 0, ~kHarmless, kForbidden, kAllow);
}

constexpr Target check_personality(Assembler& code) {
  constexpr uint32_t kHarmless = uint32_t{PER_LINUX32} | UNAME26 | ADDR_NO_RANDOMIZE;
  constexpr uint32_t kQuery = UINT32_MAX;
  const Target change = code.branch(kIfAnyBit, ~kHarmless, kForbidden, kAllow);
  return load_low_half(code, 0, code.branch(kIfEqual, kQuery, kAllow, change));
}

// The first two type into the caller's terminal, and the third loads a line discipline.
constexpr Target check_ioctl(Assembler& code) {
  return choose(code, 1, {{TIOCSTI, kForbidden}, {TIOCLINUX, kForbidden}, {TIOCSETD, kForbidden}}, kAllow);
}

// Any process may ask for best-effort levels 0 to 3, which rank above the default of 4.
constexpr Target check_io_priority(Assembler& code) {
  constexpr uint32_t kBestEffort = 2 << 13;
  constexpr uint32_t kIdle = 3 << 13;
  constexpr uint32_t kFourLevels = ~3U;
  return choose(code, 2, {{0, kAllow}, {kBestEffort | 4, kAllow}, {kIdle, kAllow}, {kIdle | 4, kAllow}}, kForbidden,
                kFourLevels);
}

// Any other family, type or protocol could make the kernel load a module. Each gets the answer of a kernel without it.
constexpr Target check_socket(Assembler& code) {
  constexpr Target kNoProtocol = refuse_with(EPROTONOSUPPORT);
  constexpr uint32_t kTypeBits = 0xf;
  const Target stream = choose(code, 2, {{IPPROTO_TCP, kAllow}, {0, kAllow}}, kNoProtocol);
  const Target datagram = choose(
      code, 2, {{IPPROTO_ICMPV6, kAllow}, {IPPROTO_ICMP, kAllow}, {IPPROTO_UDP, kAllow}, {0, kAllow}}, kNoProtocol);
  const Target internet = choose(code, 1, {{SOCK_RAW, kForbidden}, {SOCK_DGRAM, datagram}, {SOCK_STREAM, stream}},
                                 refuse_with(ESOCKTNOSUPPORT), kTypeBits);
  const Target netlink = choose(code, 2, {{NETLINK_ROUTE, kAllow}}, kNoProtocol);
  return choose(code, 0, {{AF_NETLINK, netlink}, {AF_INET6, internet}, {AF_INET, internet}, {AF_UNIX, kAllow}},
                refuse_with(EAFNOSUPPORT));
}

// A set-uid file left in a mounted folder would work on the host. Set-gid stays: shared folders carry it.
constexpr Target check_mode(Assembler& code, uint32_t argument) {
  return if_any_bit(code, argument, S_ISUID, kForbidden, kAllow);
}

// Unless the call makes a file, its mode is whatever the register held.
constexpr Target check_open(Assembler& code, uint32_t flags_argument, Target mode_check) {
  return if_any_bit(code, flags_argument, O_CREAT | (O_TMPFILE & ~O_DIRECTORY), mode_check, kAllow);
}

// A range for each call number that is in use, and three for all the numbers above.
class CallTable {
 public:
  constexpr explicit CallTable(Target unlisted) {
    for (uint32_t number = 0; number <= kCalls; ++number) ranges_[number] = {number, unlisted};
    ranges_[kCalls + 1] = {kFirstX32Call, kKill};
    ranges_[kCalls + 2] = {kFirstNegativeCall, unlisted};
  }

  constexpr void set(std::span<const uint32_t> numbers, Target target) {
    for (const uint32_t number : numbers) ranges_[number].target = target;
  }
  constexpr void set(std::initializer_list<uint32_t> numbers, Target target) { set(std::span(numbers), target); }

  // A tracer skips a call by making its number -1. The kernel runs nothing for any negative number.
  constexpr void allow_skipped_calls() { ranges_.back().target = kAllow; }

  constexpr std::span<CallRange> ranges() { return ranges_; }

 private:
  static constexpr uint32_t kCalls = kFirstRecentCall + kRecentCalls.size();
  static constexpr uint32_t kFirstX32Call = 0x4000'0000;
  static constexpr uint32_t kFirstNegativeCall = 0x8000'0000;
  std::array<CallRange, kCalls + 3> ranges_{};
};

constexpr void forbid_set_uid(Assembler& code, CallTable& calls) {
  const Target mode_second = check_mode(code, 1);
  const Target mode_third = check_mode(code, 2);
  calls.set({__NR_fchmod}, mode_second);
  calls.set({__NR_fchmodat, recent_call("fchmodat2"), __NR_mknodat}, mode_third);
#ifdef __x86_64__
  calls.set({__NR_chmod, __NR_creat, __NR_mknod}, mode_second);
  calls.set({__NR_open}, check_open(code, 1, mode_third));
#endif
  calls.set({__NR_openat}, check_open(code, 2, check_mode(code, 3)));
}

constexpr Assembler assemble_workload_filter() {
  Assembler code;
  CallTable calls(kAbsent);
  calls.set(kAllowedCalls, kAllow);
  calls.set(kForbiddenCalls, kForbidden);
  calls.allow_skipped_calls();
  calls.set({__NR_clone}, check_clone(code));
  calls.set({__NR_unshare}, check_unshare(code));
  calls.set({__NR_personality}, check_personality(code));
  calls.set({__NR_ioctl}, check_ioctl(code));
  calls.set({__NR_ioprio_set}, check_io_priority(code));
  // In a user namespace with one id, nothing else keeps the guardian's rlimits from the workload.
  calls.set({__NR_prlimit64}, choose(code, 0, {{1, kForbidden}}, kAllow));
  calls.set({__NR_socket, __NR_socketpair}, check_socket(code));
  forbid_set_uid(code, calls);
  code.dispatch(calls.ranges());
  return code;
}

constexpr Assembler assemble_guardian_filter() {
  Assembler code;
  CallTable calls(kKill);
  calls.set(
      {__NR_ppoll, __NR_read, __NR_pread64, __NR_write, __NR_pwrite64, __NR_close, __NR_fcntl, __NR_wait4, __NR_kill,
       __NR_timerfd_settime, __NR_clock_gettime, __NR_restart_syscall, __NR_rt_sigreturn, __NR_exit_group},
      kAllow);
  calls.set({__NR_ioctl}, choose(code, 1, {{TIOCSPGRP, kAllow}}, kKill));
  code.dispatch(calls.ranges());
  return code;
}

template <Assembler (*Assemble)()>
consteval auto finished() {
  constexpr Assembler kCode = Assemble();
  static_assert(!kCode.overflowed());
  std::array<sock_filter, kCode.instructions().size()> program{};
  std::copy_n(kCode.instructions().begin(), program.size(), program.begin());
  return program;
}

constexpr auto kWorkloadFilter = finished<assemble_workload_filter>();
constexpr auto kGuardianFilter = finished<assemble_guardian_filter>();

}  // namespace

std::span<const sock_filter> workload_filter() { return kWorkloadFilter; }
std::span<const sock_filter> guardian_filter() { return kGuardianFilter; }

}  // namespace cordon::seccomp
