#include "helpers.h"

#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <cstring>
#include <memory>

#include "support/results.h"
#include "sys/process.h"

namespace cordon::seccomp {

uint32_t evaluate(Program program, uint32_t number, Arguments arguments, uint32_t architecture) {
  seccomp_data call{.nr = static_cast<int>(number), .arch = architecture};
  std::memcpy(call.args, arguments.data(), sizeof call.args);
  uint32_t value = 0;
  for (const sock_filter *at = program.data(), *end = at + program.size(); at < end; ++at) {
    switch (at->code) {
      case BPF_RET | BPF_K: return at->k;
      case BPF_LD | BPF_W | BPF_ABS: std::memcpy(&value, reinterpret_cast<char*>(&call) + at->k, sizeof value); break;
      case BPF_ALU | BPF_AND: value &= at->k; break;
      case BPF_JMP | BPF_JA: at += at->k; break;
      case BPF_JMP | BPF_JEQ: at += value == at->k ? at->jt : at->jf; break;
      case BPF_JMP | BPF_JGT: at += value > at->k ? at->jt : at->jf; break;
      case BPF_JMP | BPF_JGE: at += value >= at->k ? at->jt : at->jf; break;
      case BPF_JMP | BPF_JSET: at += (value & at->k) != 0 ? at->jt : at->jf; break;
      default: throw std::runtime_error("an unknown instruction");
    }
  }
  throw std::runtime_error("the program ran off its end");
}

int outcome_under(std::initializer_list<Program> filters, const std::function<long()>& call) {
  constexpr int kSetUpFailed = 255;
  const pid_t pid = ::fork();
  if (pid < 0) throw std::runtime_error("fork failed");
  if (pid > 0) return test::must(sys::wait_for_exit(pid));
  ::alarm(20);
  ::prctl(PR_SET_DUMPABLE, 0);  // a killed child leaves no core file
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0) ::_exit(kSetUpFailed);
  for (const Program filter : filters) {
    if (!load(filter)) ::_exit(kSetUpFailed);
  }
  ::_exit(call() < 0 ? errno : 0);
}

Profile engine_like_profile() {
  Profile profile{.default_action = {Kind::kErrno, EPERM}};
  Profile::Rule plain{.action = {Kind::kAllow}};
  const auto left_out = testing::AnyOf("personality", "clone", "socket", "unshare", "mount", "getppid", "keyctl", "bpf",
                                       "setns", "reboot", "kcmp", "clone3");
  for (int number = 0; number <= static_cast<int>(recent_call("faccessat2")); ++number) {
    const std::unique_ptr<char, decltype(&free)> name(seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number), free);
    if (name && !testing::Value(std::string(name.get()), left_out)) plain.names.emplace_back(name.get());
  }
  profile.rules = {plain,
                   {{"clone"}, {Kind::kAllow}, {{0, Operator::kMaskedEqual, 0x7e020000, 0}}},
                   {{"clone3"}, {Kind::kErrno, ENOSYS}},
                   {{"socket"}, {Kind::kAllow}, {{0, Operator::kNotEqual, AF_VSOCK}}}};
  for (const uint64_t persona : {0U, 8U, 0x20000U, 0x20008U, 0xffffffffU}) {
    profile.rules.push_back({{"personality"}, {Kind::kAllow}, {{0, Operator::kEqual, persona}}});
  }
  return profile;
}

}  // namespace cordon::seccomp
