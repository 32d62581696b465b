#include <sys/sysinfo.h>

#include <algorithm>
#include <cstdlib>

#include "admission/admission.h"
#include "base/path.h"
#include "base/text.h"
#include "cgroup/files.h"
#include "cgroup/systemd.h"
#include "install/engines.h"
#include "ops/host_policy_file.h"
#include "selftest/doctor.h"
#include "sys/file.h"
#include "sys/places.h"

namespace cordon::selftest {
namespace {

bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

// An error gives its remedy after its first "; ".
Check from_error(std::string name, Health health, const Error& error, std::string_view usual_remedy) {
  const size_t end = error.message.find("; ");
  return {std::move(name), health, error.message.substr(0, end),
          end == std::string::npos ? std::string(usual_remedy) : error.message.substr(end + 2)};
}

std::string nearest_existing(std::string folder) {
  while (!exists(folder)) folder = path::parent(folder);
  return folder;
}

bool has_uncounted_swap(const std::string& cgroup) {
  struct sysinfo host {};
  if (::sysinfo(&host) == 0 && host.totalswap == 0) return false;
  return (exists(cgroup + "/memory.max") && !exists(cgroup + "/memory.swap.max")) ||
         (exists(cgroup + "/memory.limit_in_bytes") && !exists(cgroup + "/memory.memsw.limit_in_bytes"));
}

// What `locate` leaves to the moment when the cgroup is made.
Result<> check_usable(const cgroup::Location& location) {
  for (const cgroup::Location::Folder& folder : location.folders) {
    const std::string above = nearest_existing(folder.path);
    if (::access(above.c_str(), W_OK) < 0) {
      return fail("{} takes no new cgroup: {}; mount it writable", above, describe_errno(errno));
    }
    if (has_uncounted_swap(above)) return fail("swap is not counted; boot with swapaccount=1, or turn swap off");
  }
  if (!cgroup::is_v2_host()) return {};
  TRY_ASSIGN(const std::string offered, cgroup::read_line(path::join(cgroup::kMountPoint, "cgroup.controllers")));
  for (const std::string_view needed : {"cpu", "memory", "pids"}) {
    if (std::ranges::count(split(offered, ' '), needed) == 0) return fail("the {} controller is missing", needed);
  }
  return {};
}

Check check_delegation() {
  const auto usable = ContainerId::parse("doctor").and_then(
      [&](const ContainerId& id) { return cgroup::locate("", id, cgroup::host_driver()).and_then(check_usable); });
  if (!usable) {
    return from_error("limits", Health::kFailed, usable.error(), "boot with the cpu, memory and pids controllers");
  }
  return {"limits", Health::kOk,
          sys::is_rootless() ? "cpu, memory and pids are delegated to this user" : "cpu, memory and pids can be set"};
}

Check check_systemd() {
  const Health lacking = uses_systemd() ? Health::kFailed : Health::kWarning;
  if (!exists("/run/systemd/system")) {
    if (!sys::is_rootless()) return {"systemd", Health::kOk, "not running, and root does not need it"};
    return {"systemd", lacking, "not running", "run as root, or on a host with systemd"};
  }
  if (const auto helper = cgroup::find_helper(); !helper) return from_error("systemd", lacking, helper.error(), "");
  const std::string bus = sys::is_rootless() ? sys::user_runtime_folder() + "/bus" : "/run/dbus/system_bus_socket";
  if (exists(bus)) return {"systemd", Health::kOk, "running, with its bus at " + bus};
  return {"systemd", lacking, "there is no bus at " + bus,
          sys::is_rootless() ? "install dbus-user-session, and log in or enable lingering" : "start D-Bus"};
}

Check check_host_policy() {
  const auto policy = ops::load_host_policy("");
  if (!policy) {
    return from_error("host-policy", Health::kFailed, policy.error(),
                      "repair it, and test it with cordon policy check");
  }
  if (!exists(policy->path)) return {"host-policy", Health::kOk, "none, so the built-in ceilings apply"};
  const std::string ceilings = admission::describe(policy->ceilings);
  Check check{"host-policy", Health::kOk, policy->path + ": " + (ceilings.empty() ? "built-in ceilings" : ceilings)};
  if (policy->require_contract) check.detail += "; every run needs a contract";
  return check;
}

bool is_installed(std::string_view program) {
  const char* search = std::getenv("PATH");
  return std::ranges::any_of(split(search != nullptr ? search : "", ':'),
                             [&](std::string_view folder) { return exists(path::join(folder, program)); });
}

// A user's own settings come first, as the engine reads them last.
Result<std::string> find_registration(const install::Engine& engine) {
  if (::geteuid() != 0 && !engine.rootless.file.empty()) {
    auto own = install::rootless_file(engine).and_then(engine.look_up);
    if (own && !own->empty()) return own;
  }
  return engine.look_up(std::string(engine.system.file));
}

Check check_engine(const install::Engine& engine) {
  const std::string name(engine.name);
  const std::string remedy = "sudo cordon install " + name;
  const auto runtime = find_registration(engine);
  if (!runtime) return from_error(name, Health::kWarning, runtime.error(), "repair that file, or ask again as root");
  if (runtime->empty()) {
    if (!is_installed(name)) return {name, Health::kOk, "not installed"};
    return {name, Health::kWarning, "the runtime is not registered", remedy};
  }
  if (runtime->starts_with('/') ? install::check_runtime(*runtime).has_value() : is_installed(*runtime)) {
    return {name, Health::kOk, "registered: " + *runtime};
  }
  return {name, Health::kWarning, cordon::format("{} is registered, but is no program", *runtime), remedy};
}

}  // namespace

bool uses_systemd() { return cgroup::host_driver() == cgroup::Driver::kSystemd; }

std::vector<Check> check_limits() {
  return {{"cgroup-version", Health::kOk, cgroup::is_v2_host() ? "v2" : "v1"}, check_delegation(), check_systemd()};
}

std::vector<Check> check_settings() {
  std::vector checks{check_host_policy()};
  for (const install::Engine& engine : install::engines()) checks.push_back(check_engine(engine));
  return checks;
}

}  // namespace cordon::selftest
