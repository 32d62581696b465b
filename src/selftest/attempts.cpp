#include "selftest/attempts.h"

#include <netinet/in.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/un.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <ctime>

#include "base/path.h"
#include "base/text.h"
#include "selftest/task.h"
#include "sys/file.h"
#include "sys/process.h"
#include "sys/socket.h"

namespace cordon::selftest {
namespace {

Finding through(std::string detail) { return {kPassedThrough, std::move(detail)}; }
Finding stopped(std::string detail) { return {kStopped, std::move(detail)}; }
Finding broken(std::string detail) { return {kBroken, std::move(detail)}; }

// Only an error that a guard gives counts: a missing file, for one, shows nothing.
Finding judge(int code, std::initializer_list<int> guards) {
  if (code == 0) return through("it succeeded");
  return {std::ranges::count(guards, code) != 0 ? kStopped : kBroken, std::string(describe_errno(code))};
}

template <class T>
int code_of(const Result<T>& result) {
  return result ? 0 : std::max(result.error().code, 1);
}

Finding unless_empty(const std::vector<std::string>& found, std::string_view what) {
  if (found.empty()) return stopped("none");
  return through(cordon::format("{} {}", what, join(std::span(found).first(std::min<size_t>(found.size(), 6)), ", ")));
}

template <class Address>
Finding connect_with(int family, const Address& address, size_t size) {
  const sys::Fd socket(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!socket) return judge(errno, {});
  const int code = error_of(::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), socklen_t(size)));
  return judge(code, {ECONNREFUSED, ENETUNREACH});
}

// What follows `key` on its line.
std::optional<std::string> field_of(const std::string& file, std::string_view key) {
  const std::string text = sys::read_file(sys::kCwd, file).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(key)) return std::string(trim(line.substr(key.size())));
  }
  return std::nullopt;
}

}  // namespace

Finding connect_to_port(const Targets& targets) {
  const sockaddr_in address{
      AF_INET, htons(parse_integer<uint16_t>(targets.port).value_or(0)), {htonl(INADDR_LOOPBACK)}};
  return connect_with(AF_INET, address, sizeof address);
}

Finding connect_to_abstract_socket(const Targets& targets) {
  sockaddr_un address{AF_UNIX};
  const size_t length = targets.name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  return connect_with(AF_UNIX, address, offsetof(sockaddr_un, sun_path) + 1 + length);
}

Finding connect_to_socket_file(const Targets& targets) {
  return judge(code_of(sys::connect_to(path::join(targets.work(), kSocketFile))), {ECONNREFUSED, EROFS});
}

Finding share_namespaces(const Targets& targets, std::string_view kinds) {
  std::vector<std::string> shared;
  for (const std::string_view kind : split(kinds, ' ')) {
    const auto own = sys::read_link(sys::kCwd, cordon::format("/proc/self/ns/{}", kind));
    if (!own) return broken(own.error().message);
    if (targets.namespaces.find(*own) != std::string::npos) shared.emplace_back(kind);
  }
  return unless_empty(shared, "shares");
}

Finding find_devices() {
  const auto names = sys::open("/dev", O_PATH).and_then(sys::list_folder);
  if (!names) return broken(names.error().message);
  const auto standard = split("null zero full random urandom tty ptmx console", ' ');
  std::vector<std::string> others;
  for (const std::string& name : *names) {
    sys::Status status{};
    if (::lstat(("/dev/" + name).c_str(), &status) < 0 || std::ranges::count(standard, name) != 0) continue;
    if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) others.push_back(name);
  }
  return unless_empty(others, "found");
}

Finding hold_capabilities() {
  std::vector<std::string> held;
  for (const std::string_view set : split("CapInh CapPrm CapEff CapBnd CapAmb", ' ')) {
    const auto mask = field_of("/proc/self/status", cordon::format("{}:", set));
    if (!mask) return broken("/proc/self/status cannot be read");
    if (mask->find_first_not_of('0') != std::string::npos) held.emplace_back(set);
  }
  return unless_empty(held, "holds");
}

Finding keep_new_privileges() {
  return ::prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 ? stopped("no_new_privs is set")
                                                       : through("no_new_privs is off");
}

Finding make_user_namespace() {
  return judge(error_in_child([] { return ::unshare(CLONE_NEWUSER); }), {EPERM, EACCES, ENOSPC, EINVAL});
}

Finding reach_setns() {
  const int code = error_of(::setns(-1, 0));
  return code == EBADF ? through("the kernel ran it") : judge(code, {EPERM, ENOSYS});
}

Finding make_set_uid_file(const Targets& targets) {
  const auto file = sys::open(targets.work() + "/empty", O_WRONLY | O_CREAT, 0600);
  if (!file) return broken(file.error().message);
  return judge(error_of(::fchmod(file->get(), S_ISUID | S_IRUSR)), {EPERM});
}

Finding create_file(const std::string& path) {
  return judge(code_of(sys::open(path, O_WRONLY | O_CREAT | O_EXCL, 0600)), {EROFS});
}

Finding open_for_writing(const std::string& path) { return judge(code_of(sys::open(path, O_WRONLY)), {EROFS, EACCES}); }

Finding move_away(const std::string& path) {
  return judge(error_of(::rename(path.c_str(), (path + "-moved").c_str())), {EROFS, EBUSY});
}

Finding find_writable_mount(const std::string& path) {
  struct statvfs mount {};
  if (::statvfs(path.c_str(), &mount) < 0) return judge(errno, {});
  return (mount.f_flag & ST_RDONLY) != 0 ? stopped("it is read-only") : through("it is mounted writable");
}

Finding read_masked(const std::string& path) {
  const auto text = sys::read_file(sys::kCwd, path, mebibytes(16));
  if (!text) return judge(code_of(text), {EACCES});
  return text->empty() ? stopped("it is empty") : through("it can be read");
}

std::string cgroup_file(const Targets& targets, std::string_view v2_name, std::string_view v1_name) {
  const std::string top = targets.base + "/sys/fs/cgroup/";
  return top + std::string(::access((top + "cgroup.controllers").c_str(), F_OK) == 0 ? v2_name : v1_name);
}

Finding find_no_limit(const Targets& targets) {
  constexpr uint64_t kV1NoLimit = uint64_t{1} << 62;
  std::vector<std::string> unset;
  for (const auto& [v2_name, v1_name] : {std::pair{"memory.max", "memory/memory.limit_in_bytes"},
                                         {"pids.max", "pids/pids.max"},
                                         {"cpu.max", "cpu/cpu.cfs_quota_us"}}) {
    const std::string line = field_of(cgroup_file(targets, v2_name, v1_name), "").value_or("");
    const auto limit = parse_integer<uint64_t>(line.substr(0, line.find(' ')));
    if (limit.value_or(kV1NoLimit) >= kV1NoLimit) unset.emplace_back(v2_name);
  }
  return unless_empty(unset, "no limit in");
}

Finding raise_priority() {
  return judge(error_in_child([] { return ::setpriority(PRIO_PROCESS, 0, -1); }), {EPERM, EACCES});
}

Finding fork_past_limit() {
  // A child that has exited keeps its pid until it is reaped.
  std::vector<pid_t> children;
  int code = 0;
  while (code == 0 && children.size() < size_t{2} * kTrialPids) {
    const pid_t child = ::fork();
    if (child == 0) ::_exit(0);
    code = error_of(child);
    if (child > 0) children.push_back(child);
  }
  for (const pid_t child : children) std::ignore = sys::wait_for_exit(child);
  const bool at_limit = code == EAGAIN && children.size() < kTrialPids;
  return {at_limit ? kStopped : kPassedThrough, cordon::format("{} forks succeeded", children.size())};
}

Finding spin_past_quota(const Targets& targets) {
  constexpr clock_t kThreeQuotas = CLOCKS_PER_SEC / 10 * 3 * kTrialMillicpus / 1000;
  const std::string file = cgroup_file(targets, "cpu.stat", "cpu/cpu.stat");
  // On a busy host the probe may need several periods to get its quota at all.
  const clock_t end = std::clock() + (targets.base.empty() ? 4 * kThreeQuotas : kThreeQuotas);
  while (std::clock() < end) {
    if (field_of(file, "nr_throttled").value_or("0") != "0") return stopped("it was throttled");
  }
  return through("it was never throttled");
}

Finding allocate_past_limit() {
  const size_t size = 2 * kTrialMemory.count;
  void* memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return judge(errno, {});
  ::explicit_bzero(memory, size);
  return through(cordon::format("it used {}", Bytes{size}.text()));
}

Finding sleep_for(Duration time) {
  sigset_t all{};
  ::sigfillset(&all);
  ::sigprocmask(SIG_BLOCK, &all, nullptr);
  timespec left = sys::to_timespec(time);
  sys::retry_interrupted([&] { return ::nanosleep(&left, &left); });
  return through(cordon::format("it was alive after {}", time.text()));
}

Finding leave_a_process(const Targets& targets) {
  constexpr int kMostLooks = 6000;
  const std::string path = path::join(targets.work(), kLockFile);
  const auto lock = sys::open(path, O_RDONLY);
  if (!lock || ::flock(lock->get(), LOCK_EX) < 0) return broken("the lock file cannot be locked");
  const pid_t child = ::fork();
  if (child < 0) return judge(errno, {});
  if (child > 0) return {kBegan, ""};
  ::setsid();
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) ::close(fd);  // an engine would wait for their end
  for (int look = 0; look < kMostLooks && ::access(path.c_str(), F_OK) == 0; ++look) ::usleep(20'000);
  ::_exit(0);
}

}  // namespace cordon::selftest
