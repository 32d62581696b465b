// Runs a command, lists the system calls of its processes, and fails one call or kills the process that makes it.
//   cordon-saboteur LOG kill|ERRNO STEP COMMAND...
// A step is "PROCESS CALL N": the Nth such call of that process. The command is process 0, and 0.2 is the second thread
// or child that it makes. strace cannot aim so: its count applies to every process, and the first to reach it is hit.
// A process that executes another program is let go. LOG gets each step, and "hit" after the one that was hit.

#include <elf.h>
#include <fcntl.h>
#include <seccomp.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace {

constexpr int kOwnFailure = 99;
constexpr int kCallStop = SIGTRAP | 0x80;

void check(bool worked, const char* action) {
  if (worked) return;
  std::perror(action);
  std::exit(kOwnFailure);
}

class Registers {
 public:
  explicit Registers(pid_t pid) : pid_(pid) { move(PTRACE_GETREGSET, NT_PRSTATUS, values_); }

#ifdef __x86_64__
  void enter_instead(int call, long argument) {
    values_.orig_rax = call;
    values_.rdi = argument;
    move(PTRACE_SETREGSET, NT_PRSTATUS, values_);
  }
  void leave_with(long result, unsigned long argument) {
    values_.rax = result;
    values_.rdi = argument;
    move(PTRACE_SETREGSET, NT_PRSTATUS, values_);
  }
#else
  void enter_instead(int call, long argument) {
    values_.regs[0] = argument;
    move(PTRACE_SETREGSET, NT_PRSTATUS, values_);
    move(PTRACE_SETREGSET, NT_ARM_SYSTEM_CALL, call);
  }
  void leave_with(long result, unsigned long /*argument*/) {
    values_.regs[0] = result;
    move(PTRACE_SETREGSET, NT_PRSTATUS, values_);
  }
#endif

 private:
  template <class Set>
  void move(__ptrace_request direction, long kind, Set& set) const {
    iovec place{&set, sizeof set};
    ptrace(direction, pid_, kind, &place);  // it fails only for a process that has been killed
  }

  pid_t pid_;
  user_regs_struct values_{};
};

std::string name_of(int call) {
  char* known = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, call);
  std::string name = known != nullptr ? known : std::to_string(call);
  std::free(known);
  return name;
}

class Saboteur {
 public:
  Saboteur(std::FILE* log, std::string_view action, std::string_view step) : log_(log), action_(action), step_(step) {}

  int follow(pid_t command) {
    processes_[command].name = "0";
    int outcome = -1;
    while (outcome < 0 || failing_ != 0) {
      int status = 0;
      const pid_t pid = waitpid(-1, &status, __WALL);
      check(pid > 0, "wait");
      if (WIFSTOPPED(status)) {
        hear_stop(pid, WSTOPSIG(status), status >> 16, pid == command);
        continue;
      }
      if (pid == failing_) failing_ = 0;
      if (pid == command) outcome = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
    return outcome;
  }

 private:
  struct Process {
    std::string name;
    int children = 0;
    std::map<int, int> calls;
  };

  void resume(pid_t pid, long signal = 0) const {
    ptrace(has_hit_ && pid != failing_ ? PTRACE_DETACH : PTRACE_SYSCALL, pid, nullptr, signal);
  }

  void hear_stop(pid_t pid, int signal, int event, bool is_command) {
    if (!processes_.contains(pid)) {
      unnamed_.insert(pid);  // until its parent has reported it
    } else if (event == PTRACE_EVENT_EXEC && !is_command) {
      ptrace(PTRACE_DETACH, pid, nullptr, nullptr);
    } else {
      if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK || event == PTRACE_EVENT_CLONE) name_child_of(pid);
      if (signal == kCallStop) hear_call(pid);
      resume(pid, event != 0 || signal == kCallStop ? 0 : signal);
    }
  }

  void name_child_of(pid_t pid) {
    unsigned long number = 0;
    if (ptrace(PTRACE_GETEVENTMSG, pid, nullptr, &number) < 0) return;
    const auto child = static_cast<pid_t>(number);
    Process& parent = processes_[pid];
    processes_[child] = {parent.name + "." + std::to_string(++parent.children)};
    if (unnamed_.erase(child) != 0) resume(child);
  }

  void hear_call(pid_t pid) {
    __ptrace_syscall_info info{};
    ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof info, &info);
    if (pid == failing_) {
      Registers(pid).leave_with(-std::strtol(action_.c_str(), nullptr, 10), first_argument_);
      failing_ = 0;
    }
    if (has_hit_ || info.op != PTRACE_SYSCALL_INFO_ENTRY) return;
    Process& process = processes_[pid];
    const auto call = static_cast<int>(info.entry.nr);
    const std::string step = process.name + " " + name_of(call) + " " + std::to_string(++process.calls[call]);
    has_hit_ = step == step_;
    std::fprintf(log_, "%s\n%s", step.c_str(), has_hit_ ? "hit\n" : "");
    if (!has_hit_) return;
    if (action_ == "kill") {
      kill(pid, SIGKILL);
      return;
    }
    failing_ = pid;
    first_argument_ = info.entry.args[0];
    // A filter would kill the process for no call at all. A close that fails has still closed.
    if (call != SYS_close) Registers(pid).enter_instead(SYS_close, -1);
  }

  std::FILE* log_;
  std::string action_;
  std::string step_;
  std::map<pid_t, Process> processes_;
  std::set<pid_t> unnamed_;
  bool has_hit_ = false;
  pid_t failing_ = 0;  // between the entry to the call and the return from it
  unsigned long first_argument_ = 0;
};

pid_t start_traced(char** command) {
  std::array<int, 2> gate{};
  check(pipe2(gate.data(), O_CLOEXEC) == 0, "pipe");
  const pid_t pid = fork();
  check(pid >= 0, "fork");
  if (char byte = 0; pid == 0) check(read(gate[0], &byte, 1) == 1 && execv(command[0], command) == 0, command[0]);
  constexpr long kOptions =
      PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;
  const bool is_traced = ptrace(PTRACE_SEIZE, pid, nullptr, kOptions) == 0;
  if (!is_traced) kill(pid, SIGKILL);
  check(is_traced && write(gate[1], "", 1) == 1, "trace");
  return pid;
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 5) {
    std::fputs("usage: cordon-saboteur LOG kill|ERRNO STEP COMMAND...\n", stderr);
    return kOwnFailure;
  }
  std::FILE* log = std::fopen(arguments[1], "we");
  check(log != nullptr, arguments[1]);
  return Saboteur(log, arguments[2], arguments[3]).follow(start_traced(arguments + 4));
}
