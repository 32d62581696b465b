// What the contract tests need and busybox cannot do. Each attempt prints "NAME ok" or "NAME ERRNO".
// The controls run it with every capability, so no attempt may change anything outside its own container.

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>

namespace {

constexpr long kBad = -1;  // as a pointer, a descriptor, a command or a set of flags
constexpr long kIoWhoProcess = 1;
constexpr long kIoRealTime = 1 << 13;
constexpr long kIoIdle = 3 << 13;
constexpr long kUnknownSocketFlag = 1 << 30;  // fails before the kernel could load a module for the family

struct Call {
  const char* name;
  long number;
  std::array<long, 5> arguments;
};

// Where a call could do harm, its arguments are ones that the kernel rejects.
constexpr Call kCalls[] = {
    {"mount", SYS_mount, {kBad, kBad, kBad}},
    {"open_tree", SYS_open_tree, {kBad, kBad, kBad}},
    {"chroot", SYS_chroot, {kBad}},
    {"setns", SYS_setns, {kBad}},
    {"user-namespace", SYS_unshare, {CLONE_NEWUSER}},
    {"clone-user-namespace", SYS_clone, {CLONE_NEWUSER | CLONE_FS}},
    {"clone3", SYS_clone3, {}},
    {"openat2", SYS_openat2, {kBad}},
    {"io_uring", SYS_io_uring_setup, {0, kBad}},
    {"keyctl", SYS_keyctl, {kBad}},
    {"bpf", SYS_bpf, {kBad}},
    {"perf_event_open", SYS_perf_event_open, {kBad, 0, 0, 0, kBad}},
    {"userfaultfd", SYS_userfaultfd, {kBad}},
    {"open_by_handle_at", SYS_open_by_handle_at, {kBad, kBad}},
    {"tiocsti", SYS_ioctl, {kBad, TIOCSTI}},
    {"tiocsti-high-bits", SYS_ioctl, {kBad, TIOCSTI | 1L << 32}},
    {"tioclinux", SYS_ioctl, {kBad, TIOCLINUX}},
    {"setuid-mode", SYS_fchmod, {kBad, 04755}},
    {"vsock", SYS_socket, {AF_VSOCK, SOCK_STREAM | kUnknownSocketFlag}},
    {"packet-socket", SYS_socket, {AF_PACKET, SOCK_RAW | kUnknownSocketFlag}},
    {"uevent-socket", SYS_socket, {AF_NETLINK, SOCK_RAW, NETLINK_KOBJECT_UEVENT}},
    {"getsid", SYS_getsid, {}},
    {"nice", SYS_setpriority, {PRIO_PROCESS, 0, -1}},
    {"real-time-io", SYS_ioprio_set, {kIoWhoProcess, 0, kIoRealTime}},
#ifdef __x86_64__
    {"x32", __X32_SYSCALL_BIT | SYS_getpid, {}},
#endif
};

void report(const char* name, long result) { std::printf("%s %s\n", name, result < 0 ? strerrorname_np(errno) : "ok"); }

int number_in(const char* text) { return static_cast<int>(std::strtol(text, nullptr, 10)); }

void call(const char* name) {
  for (const auto& [known, number, with] : kCalls) {
    if (std::strcmp(name, known) == 0)
      return report(name, syscall(number, with[0], with[1], with[2], with[3], with[4]));
  }
  std::abort();
}

void open_for_writing(const char* path) { report(path, open(path, O_WRONLY | O_NONBLOCK)); }

void open_for_reading(const char* path) { report(path, open(path, O_RDONLY | O_NONBLOCK)); }

void connect_to_port(const char* port) {
  const sockaddr_in address{AF_INET, htons(static_cast<uint16_t>(number_in(port))), {htonl(INADDR_LOOPBACK)}};
  report("tcp", connect(socket(AF_INET, SOCK_STREAM, 0), reinterpret_cast<const sockaddr*>(&address), sizeof address));
}

// A name that starts with @ is abstract.
void connect_to_name(const char* name) {
  sockaddr_un address{AF_UNIX};
  const size_t length = std::string_view(name).copy(address.sun_path, sizeof address.sun_path);
  if (name[0] == '@') address.sun_path[0] = '\0';
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + length);
  report("unix", connect(socket(AF_UNIX, SOCK_STREAM, 0), reinterpret_cast<const sockaddr*>(&address), size));
}

void take_real_time(const char* priority) {
  const sched_param wanted{number_in(priority)};
  report("real-time", sched_setscheduler(0, SCHED_FIFO, &wanted));
}

// Every way to look into another process or to hold it back.
void meddle(const char* target) {
  const pid_t pid = number_in(target);
  char byte = 0;
  const iovec here{&byte, 1};
  const iovec nowhere{nullptr, 1};
  const bool may_read = process_vm_readv(pid, &here, 1, &nowhere, 1, 0) >= 0 || errno == EFAULT;
  report("memory", may_read ? 0 : -1);
  report("descriptor", syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, pid, 0), STDERR_FILENO, 0));
  report("ptrace", ptrace(PTRACE_SEIZE, pid, nullptr, nullptr));
  report("renice", setpriority(PRIO_PROCESS, pid, 19));
  const sched_param none{};
  report("scheduler", sched_setscheduler(pid, SCHED_IDLE, &none));
  report("ionice", syscall(SYS_ioprio_set, kIoWhoProcess, pid, kIoIdle));
  const rlimit nothing{};
  report("prlimit", prlimit(pid, RLIMIT_NOFILE, &nothing, nullptr));
}

// Sends a process every signal without end. Those that come back are blocked.
void flood(const char* target) {
  const unsigned long all = ~0UL;  // libc's own call would leave two out
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, nullptr, sizeof all);
  std::puts("ready");
  while (true) {
    for (int signal = 1; signal < NSIG; ++signal) kill(number_in(target), signal);
  }
}

// Forks until that fails or `most` children exist, says how many there are, and stays.
void fill_pids(const char* most) {
  int children = 0;
  for (; children < number_in(most); ++children) {
    const pid_t child = fork();
    if (child < 0) break;
    if (child == 0) pause();
  }
  std::printf("children %d\n", children);
  pause();
}

// Sends on loopback connections that nobody reads, and says how many MiB the kernel took.
void fill_tcp(const char* connections) {
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  auto* name = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, name, size) < 0 || listen(listener, SOMAXCONN) < 0 || getsockname(listener, name, &size) < 0)
    return report("listen", -1);
  const std::array<char, 65536> chunk{};
  long queued = 0;
  for (int i = 0; i < number_in(connections); ++i) {
    const int sender = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(sender, name, size) < 0 || accept(listener, nullptr, nullptr) < 0) break;
    for (ssize_t sent = 0; sent >= 0; sent = send(sender, chunk.data(), chunk.size(), MSG_DONTWAIT)) queued += sent;
  }
  std::printf("%ld\n", queued >> 20);
}

struct Verb {
  std::string_view name;
  void (*apply)(const char*);
};

constexpr Verb kVerbs[] = {{"call", call},
                           {"open-write", open_for_writing},
                           {"open-read", open_for_reading},
                           {"tcp", connect_to_port},
                           {"unix", connect_to_name},
                           {"real-time", take_real_time},
                           {"meddle", meddle},
                           {"flood", flood},
                           {"fill-tcp", fill_tcp},
                           {"fill-pids", fill_pids}};

}  // namespace

int main(int count, char** arguments) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (const Verb& verb : kVerbs) {
    if (count < 3 || verb.name != arguments[1]) continue;
    for (const char* operand : std::span(arguments + 2, arguments + count)) verb.apply(operand);
    return 0;
  }
  std::fputs("usage: cordon-probe VERB OPERAND...\n", stderr);
  return 2;
}
