// Asks systemd to start or stop a scope, and waits until it has.
//   cordon-systemd-helper system|user start SCOPE SLICE PID
//   cordon-systemd-helper system|user stop SCOPE [SLICE]   (with SLICE, only if it is in that one)
#include <systemd/sd-bus.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

constexpr const char* kService = "org.freedesktop.systemd1";
constexpr const char* kObject = "/org/freedesktop/systemd1";
constexpr const char* kManager = "org.freedesktop.systemd1.Manager";
constexpr uint64_t kPatienceMicroseconds = 30'000'000;

[[noreturn]] void finish(const char* problem) {
  if (problem != nullptr) std::fputs(problem, stderr);
  std::_Exit(problem == nullptr ? 0 : 1);
}

int check(int returned) {
  if (returned < 0) finish(strerrorname_np(-returned));
  return returned;
}

int on_job_removed(sd_bus_message* signal, void* awaited, sd_bus_error* /*error*/) {
  uint32_t id = 0;
  const char *job = nullptr, *unit = nullptr, *result = nullptr;
  check(sd_bus_message_read(signal, "uoss", &id, &job, &unit, &result));
  if (std::strcmp(job, *static_cast<const char**>(awaited)) != 0) return 0;
  finish(std::strcmp(result, "done") == 0 ? nullptr : result);
}

// The limits go in a cgroup under the scope, since systemd resets the scope's own.
int start_scope(sd_bus* bus, char** args, sd_bus_error* error, sd_bus_message** reply) {
  const auto pid = static_cast<uint32_t>(std::strtoul(args[2], nullptr, 10));
  // clang-format off
  return sd_bus_call_method(bus, kService, kObject, kManager, "StartTransientUnit", error, reply, "ssa(sv)a(sa(sv))",
                            args[0], "fail", 7,
                            "Description", "s", "Cordon container",
                            "Slice", "s", args[1],
                            "PIDs", "au", 1, pid,
                            "Delegate", "b", 1,
                            "DefaultDependencies", "b", 0,
                            "TasksMax", "t", UINT64_MAX,
                            "CollectMode", "s", "inactive-or-failed",
                            0);
  // clang-format on
}

bool is_in_slice(sd_bus* bus, const char* scope, std::string_view slice) {
  char *object = nullptr, *found = nullptr;
  check(sd_bus_path_encode("/org/freedesktop/systemd1/unit", scope, &object));
  check(sd_bus_get_property_string(bus, kService, object, "org.freedesktop.systemd1.Scope", "Slice", nullptr, &found));
  return found == slice;
}

}  // namespace

int main(int count, char** args) {
  const bool starts = count == 6 && std::string_view(args[2]) == "start";
  if (!starts && (count < 4 || count > 5 || std::string_view(args[2]) != "stop"))
    finish("this program is for Cordon's own use\n");
  sd_bus* bus = nullptr;
  const bool of_user = std::string_view(args[1]) == "user";
  if ((of_user ? sd_bus_open_user(&bus) : sd_bus_open_system(&bus)) < 0) finish("its bus cannot be reached");
  if (count == 5 && !is_in_slice(bus, args[3], args[4])) finish(nullptr);

  // Signals queue up until they are processed, by when the job is known.
  const char* job = "";
  check(sd_bus_match_signal_async(bus, nullptr, kService, kObject, kManager, "JobRemoved", on_job_removed, nullptr,
                                  static_cast<void*>(&job)));
  sd_bus_error error{};
  sd_bus_message* reply = nullptr;
  const int called = starts ? start_scope(bus, args + 3, &error, &reply)
                            : sd_bus_call_method(bus, kService, kObject, kManager, "StopUnit", &error, &reply, "ss",
                                                 args[3], "replace");
  if (!starts && sd_bus_error_has_name(&error, "org.freedesktop.systemd1.NoSuchUnit") != 0) finish(nullptr);
  if (called < 0 && error.message != nullptr) finish(error.message);
  check(called);
  check(sd_bus_message_read(reply, "o", &job));
  while (check(sd_bus_process(bus, nullptr)) > 0 || check(sd_bus_wait(bus, kPatienceMicroseconds)) > 0) {
  }
  finish("it did not finish in time");
}
