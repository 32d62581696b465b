#include "cgroup/systemd.h"

#include <algorithm>

#include "base/path.h"
#include "base/text.h"
#include "sys/executable.h"
#include "sys/file.h"
#include "sys/parent.h"
#include "sys/places.h"
#include "sys/process.h"

namespace cordon::cgroup {
namespace {

constexpr std::string_view kSliceEnding = ".slice";

bool fits_a_unit_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '.' || letter == '-';
}

std::string escape(std::string_view name) {
  std::string escaped;
  for (const char letter : name) {
    escaped +=
        fits_a_unit_name(letter) ? std::string(1, letter) : cordon::format("\\x{:02x}", static_cast<uint8_t>(letter));
  }
  return escaped;
}

// Dashes nest: a-b.slice lies in a.slice.
std::string path_of_slice(std::string_view slice) {
  slice.remove_suffix(kSliceEnding.size());
  std::string path;
  if (slice == "-") return path;
  for (size_t end = 0; end != std::string_view::npos;) {
    end = slice.find('-', end + 1);
    path += cordon::format("/{}{}", slice.substr(0, end), kSliceEnding);
  }
  return path;
}

Result<> call_helper(const Location& location, std::vector<std::string> args) {
  TRY_ASSIGN(const std::string helper, find_helper());
  args.insert(args.begin(), {helper, location.user_bus ? "user" : "system"});
  const std::array env{"XDG_RUNTIME_DIR=" + sys::user_runtime_folder()};
  TRY_ASSIGN(sys::Pipe errors, sys::make_pipe());
  const pid_t parent = ::getpid();
  TRY_ASSIGN(const sys::Child child, sys::fork_with());
  if (child.pid == 0) {
    // Left behind, it could start the scope after `delete`.
    if (sys::end_with_parent(parent) && ::dup2(errors.writer.get(), STDERR_FILENO) >= 0 &&
        sys::close_all_except(STDERR_FILENO + 1, {})) {
      ::execve(helper.c_str(), sys::argument_vector(args).data(), sys::argument_vector(env).data());
    }
    ::_exit(1);
  }
  errors.writer.reset();
  const std::string said = sys::read_all(errors.reader, kibibytes(4)).value_or("");
  TRY_ASSIGN(const int status, sys::wait_for_exit(child.pid));
  if (status == 0) return {};
  return fail("{}; check that {}", printable(trim(said)),
              location.user_bus
                  ? "the user has a session bus: install dbus-user-session, and log in or enable lingering"
                  : "systemd and D-Bus are running, or use the cgroupfs driver");
}

}  // namespace

Result<std::string> find_helper() {
  const std::string_view folder = path::parent(sys::program_path());
  for (const char* place : {"cordon-systemd-helper", "../libexec/cordon/cordon-systemd-helper"}) {
    if (std::string helper = path::join(folder, place); ::access(helper.c_str(), X_OK) == 0) return helper;
  }
  return fail("cordon-systemd-helper is neither in {} nor in ../libexec/cordon; install it", quote(folder));
}

Result<Scope> parse_scope(std::string_view cgroups_path, const ContainerId& id, bool user_bus) {
  const auto refuse = [text = quote(cgroups_path)] {
    return fail("linux.cgroupsPath: {} is not of the form slice:prefix:name, which the systemd driver needs", text);
  };
  if (cgroups_path.empty()) cgroups_path = ":cordon:";
  if (std::ranges::count(cgroups_path, ':') != 2) return refuse();
  std::string_view slice = take_until(cgroups_path, ':');
  const std::string_view prefix = take_until(cgroups_path, ':');
  const std::string_view name = cgroups_path.empty() ? id.text() : cgroups_path;
  if (slice.empty()) slice = user_bus ? "user.slice" : "system.slice";
  if (!slice.ends_with(kSliceEnding) || slice.starts_with('.') || !std::ranges::all_of(slice, fits_a_unit_name))
    return refuse();
  Scope scope{escape(cordon::format("{}{}{}.scope", prefix, prefix.empty() ? "" : "-", name)), std::string(slice)};
  scope.path = cordon::format("{}/{}", path_of_slice(slice), scope.unit);
  return scope;
}

Result<> start_scope(const Location& location, pid_t process) {
  return in_context("ask systemd for " + location.scope,
                    call_helper(location, {"start", location.scope, location.slice, std::to_string(process)}));
}

Result<> stop_scope(const Location& location) {
  return in_context("ask systemd to stop " + location.scope, call_helper(location, {"stop", location.scope}));
}

Result<> stop_unborn_scope(const Location& location) {
  return call_helper(location, {"stop", location.scope, location.slice});
}

}  // namespace cordon::cgroup
