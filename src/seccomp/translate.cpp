#include "seccomp/translate.h"

#include <seccomp.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <memory>

#include "base/text.h"
#include "seccomp/calls.h"
#include "sys/file.h"
#include "sys/process.h"

namespace cordon::seccomp {
namespace {

using Profile = spec::SeccompProfile;
using Kind = Profile::Action::Kind;
using Operator = Profile::Comparison::Operator;
using Context = std::unique_ptr<void, decltype(&seccomp_release)>;

constexpr rlim_t kCpuSeconds = 1;
constexpr int kRefused = 1;

uint32_t action_of(Profile::Action action) {
  switch (action.kind) {
    case Kind::kKillProcess: break;
    case Kind::kKillThread: return SCMP_ACT_KILL_THREAD;
    case Kind::kTrap: return SCMP_ACT_TRAP;
    case Kind::kErrno: return SCMP_ACT_ERRNO(action.value);
    case Kind::kNotify: return SCMP_ACT_ERRNO(ENOSYS);  // the kernel's own answer when nobody listens
    case Kind::kTrace: return SCMP_ACT_TRACE(action.value);
    case Kind::kLog: return SCMP_ACT_LOG;
    case Kind::kAllow: return SCMP_ACT_ALLOW;
  }
  return SCMP_ACT_KILL_PROCESS;
}

bool is_denial(Kind kind) { return kind != Kind::kAllow && kind != Kind::kLog && kind != Kind::kTrace; }

scmp_compare operator_of(Operator op) {
  switch (op) {
    case Operator::kNotEqual: return SCMP_CMP_NE;
    case Operator::kLess: return SCMP_CMP_LT;
    case Operator::kLessOrEqual: return SCMP_CMP_LE;
    case Operator::kEqual: break;
    case Operator::kGreaterOrEqual: return SCMP_CMP_GE;
    case Operator::kGreater: return SCMP_CMP_GT;
    case Operator::kMaskedEqual: return SCMP_CMP_MASKED_EQ;
  }
  return SCMP_CMP_EQ;
}

// Nothing for a name that is unknown or belongs to another architecture.
std::optional<uint32_t> number_of(const std::string& name) {
  const int number = seccomp_syscall_resolve_name(name.c_str());
  return number >= 0 ? number : find_recent_call(name);
}

bool repeats_an_argument(std::span<const Profile::Comparison> comparisons) {
  for (size_t index = 0; index < comparisons.size(); ++index) {
    const auto same_argument = [&](const auto& other) { return other.index == comparisons[index].index; };
    if (std::any_of(comparisons.begin(), comparisons.begin() + static_cast<long>(index), same_argument)) return true;
  }
  return false;
}

// All of a rule's comparisons must hold, unless two are of one argument: then any one is enough.
Result<> add_rule(const Context& context, uint32_t number, const Profile::Rule& rule) {
  std::vector<scmp_arg_cmp> tests;
  tests.reserve(rule.comparisons.size());
  for (const auto& each : rule.comparisons)
    tests.push_back({each.index, operator_of(each.op), each.value, each.value_two});
  const auto add = [&](std::span<const scmp_arg_cmp> together) -> Result<> {
    const int status = seccomp_rule_add_array(context.get(), action_of(rule.action), static_cast<int>(number),
                                              static_cast<unsigned>(together.size()), together.data());
    if (status == -EEXIST) return fail("an earlier rule gives the same arguments another action; remove one of them");
    if (status < 0) return fail_with(-status, "libseccomp refused its action or arguments");
    return {};
  };
  if (!repeats_an_argument(rule.comparisons)) return add(tests);
  for (const scmp_arg_cmp& test : tests) TRY(add({&test, 1}));
  return {};
}

Result<> write_program(const Profile& profile, sys::BorrowedFd output) {
  // Level 3 has every action. Setting it keeps libseccomp from probing the kernel, so the result depends on no host.
  seccomp_api_set(3);
  const uint32_t default_action = action_of(profile.default_action);
  const Context context(seccomp_init(default_action), seccomp_release);
  if (!context) return fail("linux.seccomp.defaultErrnoRet: {} is no error number", profile.default_action.value);
  for (size_t index = 0; index < profile.rules.size(); ++index) {
    const Profile::Rule& rule = profile.rules[index];
    if (action_of(rule.action) == default_action) continue;
    for (const std::string& name : rule.names) {
      const auto number = number_of(name);
      if (!number) continue;
      if (const auto added = add_rule(context, *number, rule); !added) {
        return fail("linux.seccomp.syscalls[{}]: add the rule for {}: {}", index, quote(name), added.error().message);
      }
    }
  }
  const int status = seccomp_export_bpf(context.get(), output.get());
  if (status < 0) return fail_with(-status, "linux.seccomp: libseccomp could not compile it");
  return {};
}

// Leaves in `output` the program or, with kRefused, the reason that there is none.
[[noreturn]] void run_compiler(const Profile& profile, sys::BorrowedFd output) noexcept {
  const rlimit limit{kCpuSeconds, kCpuSeconds};
  auto written = sys::check(::setrlimit(RLIMIT_CPU, &limit), "linux.seccomp: limit the compiler's time");
  if (written) written = write_program(profile, output);
  if (written) ::_exit(0);
  static_cast<void>(sys::write_all(output, written.error().message));
  ::_exit(kRefused);
}

// Some small profiles keep libseccomp busy for many seconds, so it runs in a child that the kernel can stop.
Result<std::vector<sock_filter>> compile_in_child(const Profile& profile) {
  TRY_ASSIGN(const sys::Fd output, sys::check_fd(::memfd_create("seccomp", MFD_CLOEXEC), "make a file in memory"));
  const pid_t child = ::fork();
  TRY(sys::check(child, "start the compiler for linux.seccomp"));
  if (child == 0) run_compiler(profile, output);
  TRY_ASSIGN(const int status, sys::wait_for_exit(child));
  TRY(sys::check(::lseek(output.get(), 0, SEEK_SET), "rewind the compiled filter"));
  TRY_ASSIGN(const std::string bytes, sys::read_all(output, mebibytes(1)));
  if (status == kRefused) return fail("{}", bytes);
  if (status != 0) {
    return fail("linux.seccomp: libseccomp {}; give each call fewer rules with arguments",
                status == 128 + SIGKILL ? cordon::format("did not finish in {} s of CPU time", kCpuSeconds)
                                        : cordon::format("crashed with status {}", status));
  }
  std::vector<sock_filter> program(bytes.size() / sizeof(sock_filter));
  std::copy_n(bytes.begin(), std::span(program).size_bytes(), reinterpret_cast<char*>(program.data()));
  return program;
}

// The profile's author never saw newer calls, and libc falls back from them only on ENOSYS.
std::optional<uint32_t> first_absent_call(const Profile& profile) {
  if (!is_denial(profile.default_action.kind)) return std::nullopt;
  std::optional<uint32_t> newest;
  for (const Profile::Rule& rule : profile.rules) {
    for (const std::string& name : rule.names) newest = std::max(newest, number_of(name));
  }
  return newest ? std::optional(*newest + 1) : std::nullopt;
}

}  // namespace

Result<Translation> translate(const Profile& profile) {
  Translation translation{.first_absent = first_absent_call(profile)};
  TRY_ASSIGN(translation.instructions, compile_in_child(profile));
  return translation;
}

}  // namespace cordon::seccomp
