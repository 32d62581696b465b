#include <link.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include <cstdio>

#include "base/text.h"
#include "client/bridge.h"
#include "client/child.h"
#include "sys/file.h"
#include "sys/process.h"

namespace cordon {
namespace {

constexpr char kDepthVariable[] = "CORDON_RELAUNCH_DEPTH";
constexpr Bytes kLongestCommandLine = mebibytes(16);

// Catches a variable that was left in the environment by mistake. Anyone can put a process in this state.
bool looks_confined() {
  return ::prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 && ::prctl(PR_GET_SECCOMP, 0, 0, 0, 0) == SECCOMP_MODE_FILTER;
}

Result<std::vector<std::string>> own_command() {
  TRY_ASSIGN(std::string program, sys::read_link(sys::kCwd, "/proc/self/exe"));
  TRY_ASSIGN(const std::string line, sys::read_file(sys::kCwd, "/proc/self/cmdline", kLongestCommandLine));
  std::vector<std::string> command{std::move(program)};
  std::string_view rest = line;
  take_until(rest, '\0');
  while (!rest.empty()) command.emplace_back(take_until(rest, '\0'));
  return command;
}

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  const auto add = [](dl_phdr_info* object, size_t /*size*/, void* list) {
    // The program itself and the vDSO have no path here.
    const std::string_view name = object->dlpi_name;
    if (name.find('/') != std::string_view::npos) static_cast<decltype(paths)*>(list)->emplace_back(name);
    return 0;
  };
  ::dl_iterate_phdr(add, &paths);
  return paths;
}

// Returns only on failure.
Result<> become_cordon(policy::RunPolicy settings, const Options& options) {
  TRY_ASSIGN(const std::string program, client::find_program(options));
  TRY_ASSIGN(const std::vector<std::string> command, own_command());
  policy::RunPolicy needed{.read_only_paths = loaded_libraries(), .shell = false};
  needed.read_only_paths.push_back(command.front());
  needed.variables[kDepthVariable] = {.value = "1"};
  settings.variables.try_emplace("LD_LIBRARY_PATH", policy::Variable{policy::Variable::Kind::kPassed});
  policy::merge(settings, needed);

  TRY_ASSIGN(const sys::Fd file, client::make_sealed_file(policy::write_run_policy(settings)));
  std::vector<std::string> words{program, "run", "--policy", cordon::format("/dev/fd/{}", file.get())};
  TRY(client::append_command(words, command));
  std::fflush(nullptr);
  TRY(sys::check(::fcntl(file.get(), F_SETFD, 0), "pass the policy"));
  return sys::check(::execv(program.c_str(), sys::argument_vector(words).data()), "start {}", quote(program));
}

}  // namespace

inline namespace v1 {

void relaunch(const Policy& policy, const Options& options) {
  if (std::getenv(kDepthVariable) == nullptr) {
    client::or_throw(in_context("relaunch", become_cordon(PolicyAccess::settings(policy), options)));
  }
  if (!looks_confined()) {
    throw Exception(cordon::format("relaunch: {} is set, but this process is not confined; unset it", kDepthVariable));
  }
}

}  // namespace v1
}  // namespace cordon
