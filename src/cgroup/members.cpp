// The processes in a cgroup: listing, freezing, signalling and ending them.
#include <algorithm>
#include <csignal>
#include <ctime>

#include "base/path.h"
#include "base/text.h"
#include "cgroup/files.h"
#include "cgroup/systemd.h"
#include "sys/absence.h"
#include "sys/file.h"
#include "sys/process.h"

namespace cordon::cgroup {
namespace {

constexpr Duration kPatience = seconds(20);

// Repeats `attempt`, ever more slowly, until it gives true or fails. Gives false when time has run out.
template <class Attempt>
Result<bool> persist(Attempt attempt) {
  const int64_t end = sys::time_since_boot().nanoseconds + kPatience.nanoseconds;
  for (Duration pause{50'000}; sys::time_since_boot().nanoseconds < end;) {
    TRY_ASSIGN(const bool is_done, attempt());
    if (is_done) return true;
    const timespec rest = sys::to_timespec(pause);
    ::nanosleep(&rest, nullptr);
    pause = std::min(Duration{pause.nanoseconds * 3 / 2}, milliseconds(20));
  }
  return false;
}

// Gives false while processes keep it busy.
Result<bool> remove_tree(const std::string& folder) {
  if (::rmdir(folder.c_str()) == 0 || errno == ENOENT || errno == ENODEV) return true;
  if (const int code = errno; code != EBUSY) {
    TRY_ASSIGN(const bool exists, sys::exists(folder));
    if (!exists) return true;  // a read-only mount refuses before it looks
    return fail_with(code, "remove the cgroup {}", quote(folder));
  }
  for (const std::string& name :
       sys::open(folder, O_PATH).and_then(sys::list_folder).value_or(std::vector<std::string>())) {
    const std::string child = path::join(folder, name);
    if (sys::open(child, O_PATH | O_DIRECTORY)) TRY(remove_tree(child));
  }
  return false;
}

// A process stays in its cgroup for a while after it has given up its memory and its files.
Result<bool> holds_only_the_dying(const Cgroup& cgroup) {
  TRY_ASSIGN(const std::vector<pid_t> pids, cgroup.processes());
  return !pids.empty() && std::ranges::all_of(pids, [](pid_t pid) {
    return read_line(cordon::format("/proc/{}/statm", pid)).value_or("0 ").starts_with("0 ");
  });
}

}  // namespace

Result<> Cgroup::freeze() {
  const Files files(location_);
  auto frozen = persist([&]() -> Result<bool> {
    TRY(files.is_v2() ? files.write("cgroup.freeze", "1") : files.write("freezer.state", "FROZEN"));
    TRY_ASSIGN(const std::string state, files.read(files.is_v2() ? "cgroup.events" : "freezer.state"));
    return state == "FROZEN" || find_counter(state, "frozen") == 1;
  });
  if (frozen.value_or(false)) return {};
  TRY(thaw());
  TRY(std::move(frozen));
  return fail("pause the container: its processes did not stop within {}; try again", kPatience.text());
}

Result<> Cgroup::thaw() {
  const Files files(location_);
  auto thawed = files.is_v2() ? files.write("cgroup.freeze", "0") : files.write("freezer.state", "THAWED");
  return is_gone(thawed) ? Result<>() : thawed;
}

Result<bool> Cgroup::is_frozen() const {
  const Files files(location_);
  const auto state = files.read(files.is_v2() ? "cgroup.freeze" : "freezer.self_freezing");
  if (is_gone(state)) return false;
  return state.map([](const std::string& text) { return text == "1"; });
}

Result<std::vector<pid_t>> Cgroup::processes() const {
  std::vector<pid_t> pids;
  auto text = sys::read_file(sys::kCwd, location_.folders.front().path + "/cgroup.procs", mebibytes(64));
  if (is_gone(text)) return pids;
  if (!text) return forward_failure(text.error());
  for (const std::string_view line : split(*text, '\n')) {
    if (const pid_t pid = parse_integer<pid_t>(line).value_or(0); pid > 0) pids.push_back(pid);
  }
  std::ranges::sort(pids);
  pids.erase(std::unique(pids.begin(), pids.end()), pids.end());
  return pids;
}

Result<> Cgroup::signal_all(int signal, pid_t spared) {
  constexpr size_t kBatch = 512;  // within the usual limit on descriptors
  TRY_ASSIGN(const std::vector<pid_t> listed, processes());
  for (size_t first = 0; first < listed.size(); first += kBatch) {
    std::vector<sys::Child> held;
    for (const pid_t pid : std::span(listed).subspan(first, std::min(kBatch, listed.size() - first))) {
      auto pidfd = sys::open_child(pid);
      if (!pidfd && sys::is_hosts_trouble(pidfd.error().code)) return forward_failure(pidfd.error());
      if (pidfd && pid != spared) held.push_back({pid, std::move(*pidfd)});
    }
    // A pid that is still listed names the process that we hold, or ours has ended and takes no signal.
    TRY_ASSIGN(const std::vector<pid_t> still, processes());
    for (const auto& [pid, pidfd] : held) {
      if (!std::ranges::binary_search(still, pid)) continue;
      if (auto sent = sys::send_signal(pidfd, signal); !failed_with(sent, ESRCH)) TRY(std::move(sent));
    }
  }
  return {};
}

Result<> Cgroup::kill_all(pid_t spared) {
  TRY_ASSIGN(const bool ours, is_ours());
  if (!ours) return {};
  TRY(signal_all(SIGKILL, spared));
  const Files files(location_);  // the quota would throttle their exits
  std::ignore = files.is_v2() ? files.write("cpu.max", "max") : files.write("cpu.cfs_quota_us", "-1");
  return thaw();  // on v1 a frozen process does not die
}

Result<> Cgroup::destroy(bool after_unfinished_launch) {
  if (location_.folders.empty()) return {};
  TRY_ASSIGN(const std::string mark, owner());
  // No process of ours enters before the mark is set, so whatever is in an unmarked cgroup is someone else's.
  TRY_ASSIGN(const bool ours, mark.empty() ? is_vacant(location_.folders.front().path) : mark == location_.owner);
  if (!ours) return {};
  // The marked folder goes last, so that a second attempt still knows whose the others are.
  for (auto folder = location_.folders.rbegin(); folder != location_.folders.rend(); ++folder) {
    TRY_ASSIGN(const bool removed, persist([&]() -> Result<bool> {
                 TRY_ASSIGN(const bool is_removed, remove_tree(folder->path));
                 if (is_removed) return true;
                 TRY(kill_all());
                 return false;
               }));
    if (!removed) return fail("remove the cgroup {}: its processes have not ended; try again", quote(folder->path));
  }
  return location_.owns_parent ? remove_parent(after_unfinished_launch) : Result<>();
}

Result<> Cgroup::remove_parent(bool may_be_unborn) {
  const auto parent_of = [](const Location::Folder& folder) { return std::string(path::parent(folder.path)); };
  // systemd collects an empty scope by itself, but in its own time. One that is not empty is someone else's.
  const std::string scope = parent_of(location_.folders.front());
  const Cgroup parent({.folders = {{.path = scope}}});
  TRY(persist([&] { return holds_only_the_dying(parent).map(std::logical_not()); }));
  TRY_ASSIGN(const bool vacant, is_vacant(scope));
  if (!vacant) return {};
  TRY_ASSIGN(const bool exists, sys::exists(scope));
  if (needs_adoption() && exists) TRY(stop_scope(location_));
  // The launch may have failed because systemd cannot be reached, and then there is no scope.
  if (needs_adoption() && !exists && may_be_unborn) std::ignore = stop_unborn_scope(location_);
  for (const Location::Folder& folder : location_.folders) {
    if (::rmdir(parent_of(folder).c_str()) == 0 || !sys::is_hosts_trouble(errno)) continue;
    return fail_errno("remove the cgroup's parent");
  }
  return {};
}

}  // namespace cordon::cgroup
