#include "launch/command.h"

#include <cstring>

#include "base/path.h"
#include "base/text.h"
#include "harden/environment.h"
#include "launch/confine.h"
#include "report/run_record.h"
#include "sys/absence.h"
#include "sys/file.h"
#include "sys/process.h"

namespace cordon::launch {
namespace {

constexpr std::string_view kDefaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

Error cannot_run(std::string_view name, int code) {
  const bool is_missing = code == ENOENT || code == ENOTDIR;
  const std::string cause = code == EISDIR ? "is a directory: permission denied" : lower_case(strerrordesc_np(code));
  return {cordon::format("exec: {}: {}", quote(name), cause), code,
          is_missing ? report::kStatusNotFound : report::kStatusNotExecutable};
}

// 0, or the errno that executing the file would give.
int obstacle_to(const std::string& path) {
  sys::Status status{};
  if (::stat(path.c_str(), &status) < 0) return errno == ENOTDIR ? ENOENT : errno;
  if (S_ISDIR(status.st_mode)) return EISDIR;
  if (!S_ISREG(status.st_mode)) return EACCES;
  return ::access(path.c_str(), X_OK) < 0 ? errno : 0;
}

}  // namespace

Command::Command(const harden::Process& process, std::string path)
    : process_(&process),
      path_(std::move(path)),
      args_(sys::argument_vector(process.args)),
      env_(sys::argument_vector(process.env)) {}

Result<Command> Command::find(const harden::Process& process) {
  const std::string& name = process.args.front();
  if (name.find('/') != std::string::npos) {
    if (const int code = obstacle_to(name); code != 0) return Failure(cannot_run(name, code));
    return Command(process, name);
  }
  // As in execvp, an empty entry is the working folder, and a file that cannot be run counts only if none can.
  const std::string folders = std::string(harden::find_variable(process.env, "PATH").value_or(kDefaultPath)) + ':';
  std::optional<Error> refusal;
  for (std::string_view rest = folders; !rest.empty();) {
    std::string path = path::join(take_until(rest, ':'), name);
    const int code = obstacle_to(path);
    if (code == 0) return Command(process, std::move(path));
    if (sys::is_hosts_trouble(code)) return Failure(cannot_run(path, code));  // or a namesake further on would run
    if (code == EACCES && !refusal && ::access(path.c_str(), F_OK) == 0) refusal = cannot_run(path, code);
  }
  if (refusal) return Failure(std::move(*refusal));
  return Failure(Error{cordon::format("exec: {}: executable file not found in $PATH", quote(name)), ENOENT,
                       report::kStatusNotFound});
}

Error Command::execute(const seccomp::Filter& filter) const {
  if (auto applied = apply_callers_restrictions(*process_, filter); !applied) return applied.error();
  ::execve(path_.c_str(), args_.data(), env_.data());
  return cannot_run(path_, errno);
}

}  // namespace cordon::launch
