#include <linux/netlink.h>
#include <netinet/in.h>
#include <pty.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/personality.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <csignal>
#include <set>
#include <thread>

#include "helpers.h"
#include "seccomp/workload_calls.h"
#include "support/results.h"
#include "support/temp_folder.h"
#include "sys/fd.h"

namespace cordon::seccomp {
namespace {

constexpr int kKilled = 128 + SIGSYS;
constexpr uint64_t kHighBit = uint64_t{1} << 32;

template <class... Values>
std::function<long()> call(long number, Values... values) {
  return [=] { return ::syscall(number, (long)values..., 0L, 0L, 0L, 0L, 0L, 0L); };
}

int unfiltered(const std::function<long()>& action) { return outcome_under({}, action); }
int filtered(const std::function<long()>& action) { return outcome_under({workload_filter()}, action); }

// The call works, and the filter turns it into this error.
#define EXPECT_STOPPED(action, code) \
  EXPECT_EQ(unfiltered(action), 0);  \
  EXPECT_EQ(filtered(action), code)

TEST(WorkloadFilter, GivesEachListedCallItsVerdict) {
  for (const uint32_t number : kAllowedCalls) {
    EXPECT_EQ(evaluate(workload_filter(), number, {~0UL, ~0UL, ~0UL, ~0UL}), SECCOMP_RET_ALLOW) << number;
  }
  for (const uint32_t number : kForbiddenCalls) {
    EXPECT_EQ(evaluate(workload_filter(), number), errno_verdict(EPERM)) << number;
  }
}

TEST(WorkloadFilter, AnswersUnknownAndOpaqueCallsAsAbsent) {
  for (const uint32_t number : {recent_call("clone3"), recent_call("openat2"), recent_call("io_uring_setup"),
                                recent_call("io_uring_enter"), recent_call("io_uring_register"), 400U, 0x3fffffffU}) {
    EXPECT_EQ(evaluate(workload_filter(), number), errno_verdict(ENOSYS)) << number;
  }
  for (uint32_t number = kFirstRecentCall + kRecentCalls.size(); number < 2000; ++number) {
    EXPECT_EQ(evaluate(workload_filter(), number), errno_verdict(ENOSYS)) << number;
  }
  const std::array<uint64_t, 3> how{O_PATH};
  EXPECT_STOPPED(call(SYS_openat2, AT_FDCWD, "/", how.data(), sizeof how), ENOSYS);
}

TEST(WorkloadFilter, KillsOtherArchitecturesButNotASkippedCall) {
  EXPECT_EQ(evaluate(workload_filter(), SYS_read, {}, AUDIT_ARCH_I386), SECCOMP_RET_KILL_PROCESS);
  EXPECT_EQ(evaluate(workload_filter(), SYS_read, {}, AUDIT_ARCH_ARM), SECCOMP_RET_KILL_PROCESS);
  EXPECT_NE(unfiltered(call(0x40000000 | SYS_getpid)), kKilled);
  EXPECT_EQ(filtered(call(0x40000000 | SYS_getpid)), kKilled);
  EXPECT_EQ(filtered(call(-1)), ENOSYS);
}

TEST(WorkloadFilter, RunsThreadsAndPrograms) {
  EXPECT_EQ(filtered([] {
              std::thread([] {}).join();
              return ::execl("/bin/sh", "sh", "-c", "ls / | cat >/dev/null && exit 7", nullptr);
            }),
            7);
}

TEST(WorkloadFilter, MakesNoNamespace) {
  for (const uint64_t flag :
       {CLONE_NEWNS, CLONE_NEWCGROUP, CLONE_NEWUTS, CLONE_NEWIPC, CLONE_NEWUSER, CLONE_NEWPID, CLONE_NEWNET}) {
    EXPECT_EQ(evaluate(workload_filter(), SYS_clone, {flag | SIGCHLD}), errno_verdict(EPERM));
    EXPECT_EQ(evaluate(workload_filter(), SYS_unshare, {flag}), errno_verdict(EPERM));
  }
  EXPECT_EQ(evaluate(workload_filter(), SYS_unshare, {0x80}), errno_verdict(EPERM));  // CLONE_NEWTIME
  EXPECT_EQ(filtered(call(SYS_unshare, CLONE_FILES | CLONE_FS)), 0);
  if (unfiltered(call(SYS_unshare, CLONE_NEWUSER)) != 0) GTEST_SKIP() << "this host gives us no user namespace";
  EXPECT_EQ(filtered(call(SYS_unshare, CLONE_NEWUSER)), EPERM);
  EXPECT_STOPPED(call(SYS_clone, CLONE_NEWUSER | SIGCHLD), EPERM);
}

TEST(WorkloadFilter, ForbidsACallBeforeTheKernelReadsItsArguments) {
  EXPECT_EQ(unfiltered(call(SYS_setns, -1)), EBADF);
  EXPECT_EQ(filtered(call(SYS_setns, -1)), EPERM);
}

TEST(WorkloadFilter, AllowsOnlyPlainSockets) {
  EXPECT_EQ(filtered(call(SYS_socket, AF_UNIX, SOCK_SEQPACKET)), 0);
  EXPECT_EQ(filtered(call(SYS_socket, AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, IPPROTO_TCP)), 0);
  EXPECT_EQ(filtered(call(SYS_socket, AF_INET, SOCK_DGRAM)), 0);
  EXPECT_EQ(filtered(call(SYS_socket, AF_NETLINK, SOCK_RAW, NETLINK_ROUTE)), 0);
  EXPECT_STOPPED(call(SYS_socket, AF_NETLINK, SOCK_RAW, NETLINK_GENERIC), EPROTONOSUPPORT);

  // Real calls here could load modules into the host's kernel.
  const std::vector<std::pair<Arguments, uint32_t>> verdicts{
      {{AF_INET6, SOCK_DGRAM, IPPROTO_ICMPV6}, SECCOMP_RET_ALLOW},
      {{AF_VSOCK, SOCK_STREAM}, errno_verdict(EAFNOSUPPORT)},
      {{AF_VSOCK | kHighBit, SOCK_STREAM}, errno_verdict(EAFNOSUPPORT)},
      {{AF_ALG, SOCK_SEQPACKET}, errno_verdict(EAFNOSUPPORT)},
      {{AF_PACKET, SOCK_DGRAM}, errno_verdict(EAFNOSUPPORT)},
      {{AF_INET, SOCK_STREAM, IPPROTO_SCTP}, errno_verdict(EPROTONOSUPPORT)},
      {{AF_INET6, SOCK_DGRAM, IPPROTO_UDPLITE}, errno_verdict(EPROTONOSUPPORT)},
      {{AF_INET, SOCK_DCCP}, errno_verdict(ESOCKTNOSUPPORT)},
      {{AF_INET, SOCK_RAW, IPPROTO_ICMP}, errno_verdict(EPERM)},
      {{AF_NETLINK, SOCK_RAW, NETLINK_SOCK_DIAG}, errno_verdict(EPROTONOSUPPORT)}};
  for (const auto& [arguments, expected] : verdicts) {
    EXPECT_EQ(evaluate(workload_filter(), SYS_socket, arguments), expected) << testing::PrintToString(arguments);
    EXPECT_EQ(evaluate(workload_filter(), SYS_socketpair, arguments), expected) << testing::PrintToString(arguments);
  }
}

TEST(WorkloadFilter, GuardsTheTerminalWhateverTheHighBits) {
  int master = -1;
  int terminal = -1;
  ASSERT_EQ(::openpty(&master, &terminal, nullptr, nullptr, nullptr), 0);
  const std::array<sys::Fd, 2> owned{sys::Fd(master), sys::Fd(terminal)};
  const int usual_discipline = 0;
  winsize size{};
  EXPECT_EQ(filtered(call(SYS_ioctl, terminal, TIOCGWINSZ, &size)), 0);
  EXPECT_STOPPED(call(SYS_ioctl, terminal, TIOCSETD | kHighBit, &usual_discipline), EPERM);
  for (const uint64_t request : {TIOCSTI, TIOCLINUX, TIOCSETD}) {
    EXPECT_EQ(unfiltered(call(SYS_ioctl, -1, request | kHighBit)), EBADF);
    EXPECT_EQ(filtered(call(SYS_ioctl, -1, request | kHighBit)), EPERM);
    EXPECT_EQ(filtered(call(SYS_ioctl, -1, request)), EPERM);
  }
}

TEST(WorkloadFilter, LeavesNoSetUidFile) {
  const test::TempFolder folder;
  folder.write("old", "");
  const std::string old = folder.path("old");
  const std::string fresh = folder.path("fresh");
  const sys::Fd file(::open(old.c_str(), O_RDONLY));
  const auto ways = [&](mode_t mode) {
    return std::vector{
        call(SYS_fchmod, file.get(), mode),
        call(SYS_fchmodat, AT_FDCWD, old.c_str(), mode),
        call(SYS_mknodat, AT_FDCWD, fresh.c_str(), S_IFREG | mode),
        call(SYS_openat, AT_FDCWD, fresh.c_str(), O_CREAT | O_WRONLY, mode),
#ifdef __x86_64__
        call(SYS_chmod, old.c_str(), mode),
        call(SYS_creat, fresh.c_str(), mode),
        call(SYS_mknod, fresh.c_str(), S_IFREG | mode),
        call(SYS_open, fresh.c_str(), O_CREAT | O_WRONLY, mode),
#endif
    };
  };
  for (const auto& way : ways(04700)) {
    EXPECT_STOPPED(way, EPERM);
    ::unlink(fresh.c_str());
  }
  for (const auto& way : ways(03700)) {
    EXPECT_EQ(filtered(way), 0);
    ::unlink(fresh.c_str());
  }
  EXPECT_EQ(filtered(call(SYS_openat, AT_FDCWD, folder.path().c_str(), O_DIRECTORY, 04700)), 0);
  // Not every kernel and file system has these two.
  EXPECT_EQ(evaluate(workload_filter(), SYS_openat, {0, 0, O_TMPFILE | O_RDWR, 04700}), errno_verdict(EPERM));
  EXPECT_EQ(evaluate(workload_filter(), recent_call("fchmodat2"), {0, 0, 04700}), errno_verdict(EPERM));
  EXPECT_EQ(evaluate(workload_filter(), recent_call("fchmodat2"), {0, 0, 0700}), SECCOMP_RET_ALLOW);
}

TEST(WorkloadFilter, AllowsOnlyHarmlessPersonalities) {
  EXPECT_EQ(filtered(call(SYS_personality, 0xffffffff)), 0);
  EXPECT_EQ(filtered(call(SYS_personality, ADDR_NO_RANDOMIZE)), 0);
  EXPECT_STOPPED(call(SYS_personality, READ_IMPLIES_EXEC), EPERM);
}

TEST(WorkloadFilter, LowersButNeverRaisesIoPriority) {
  const auto set = [](int io_class, int level) { return call(SYS_ioprio_set, 1, 0, io_class << 13 | level); };
  EXPECT_EQ(filtered(set(0, 0)), 0);
  EXPECT_EQ(filtered(set(2, 4)), 0);
  EXPECT_EQ(filtered(set(2, 7)), 0);
  EXPECT_EQ(filtered(set(3, 7)), 0);
  EXPECT_STOPPED(set(2, 3), EPERM);
  EXPECT_EQ(evaluate(workload_filter(), SYS_ioprio_set, {1, 0, 1 << 13 | 7}), errno_verdict(EPERM));
}

TEST(WorkloadFilter, IsSeenByItsProbe) {
  const auto probe = [] { return probe_workload_filter() ? 0 : (errno = ENOMSG, -1); };
  EXPECT_EQ(filtered(probe), 0);
  EXPECT_EQ(unfiltered(probe), ENOMSG);
}

TEST(GuardianFilter, AllowsItsCallsAndKillsOnAnyOther) {
  const std::set<uint32_t> allowed{
      SYS_ppoll,           SYS_read,         SYS_pread64,         SYS_write,     SYS_pwrite64,
      SYS_close,           SYS_fcntl,        SYS_wait4,           SYS_kill,      SYS_clock_gettime,
      SYS_timerfd_settime, SYS_rt_sigreturn, SYS_restart_syscall, SYS_exit_group};
  for (uint32_t number = -2; number != 1024; ++number) {
    EXPECT_EQ(evaluate(guardian_filter(), number),
              allowed.count(number) ? SECCOMP_RET_ALLOW : SECCOMP_RET_KILL_PROCESS);
  }
  EXPECT_EQ(outcome_under({guardian_filter()}, call(SYS_close, -1)), EBADF);
  EXPECT_EQ(outcome_under({guardian_filter()}, call(SYS_ioctl, -1, TIOCSPGRP)), EBADF);
  EXPECT_EQ(outcome_under({guardian_filter()}, call(SYS_ioctl, -1, TIOCSTI)), kKilled);
  EXPECT_EQ(unfiltered(call(SYS_getpid)), 0);
  EXPECT_EQ(outcome_under({guardian_filter()}, call(SYS_getpid)), kKilled);
}

}  // namespace
}  // namespace cordon::seccomp
