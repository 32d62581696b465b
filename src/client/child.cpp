#include "client/child.h"

#include <dlfcn.h>
#include <poll.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <climits>
#include <csignal>

#include "base/path.h"
#include "base/text.h"
#include "client/bridge.h"
#include "sys/file.h"
#include "sys/process.h"

namespace cordon::client {
namespace {

constexpr int kFirstUnused = STDERR_FILENO + 1 + Child::kMostFiles;
constexpr auto kByPidfd = static_cast<idtype_t>(3);  // P_PIDFD, which older glibc lacks
constexpr size_t kChunk = 64 * 1024;

// Ours must not stand in for the host's closed stdio, nor be overwritten while the child's descriptors are arranged.
Result<sys::Fd> lifted(sys::Fd fd) {
  if (fd.get() >= kFirstUnused) return fd;
  return sys::check_fd(::fcntl(fd.get(), F_DUPFD_CLOEXEC, kFirstUnused), "copy a descriptor");
}

Result<sys::Pipe> make_output_pipe() {
  TRY_ASSIGN(sys::Pipe pipe, sys::make_pipe());
  TRY_ASSIGN(pipe.writer, lifted(std::move(pipe.writer)));
  TRY_ASSIGN(pipe.reader, lifted(std::move(pipe.reader)));
  TRY(sys::check(::fcntl(pipe.reader.get(), F_SETFL, O_NONBLOCK), "prepare a pipe"));
  return pipe;
}

bool is_program(const std::string& path) {
  sys::Status status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && ::access(path.c_str(), X_OK) == 0;
}

// The loader made it absolute when it loaded us, so a later chdir does not move it.
std::string own_folder() {
  Dl_info ignored{};
  void* self = nullptr;
  std::string folder(2 * PATH_MAX, '\0');
  if (::dladdr1(reinterpret_cast<void*>(&own_folder), &ignored, &self, RTLD_DL_LINKMAP) == 0) return {};
  return ::dlinfo(self, RTLD_DI_ORIGIN, folder.data()) == 0 ? folder.c_str() : "";
}

// In a session of its own, with default signals, and with `fds` as its only descriptors.
class SpawnSettings {
 public:
  SpawnSettings() {
    ::posix_spawnattr_init(&attributes_);
    ::posix_spawn_file_actions_init(&actions_);
  }
  SpawnSettings(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    ::posix_spawn_file_actions_destroy(&actions_);
    ::posix_spawnattr_destroy(&attributes_);
  }

  Result<pid_t> spawn(std::span<const std::string> argv, std::span<const sys::BorrowedFd> fds) {
    sigset_t signals{};
    ::posix_spawnattr_setsigmask(&attributes_, &signals);
    ::sigfillset(&signals);
    ::posix_spawnattr_setsigdefault(&attributes_, &signals);
    ::posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int error = 0;
    int next = 0;
    for (const sys::BorrowedFd fd : fds) {
      if (error == 0) error = ::posix_spawn_file_actions_adddup2(&actions_, fd.get(), next++);
    }
    if (error == 0) error = ::posix_spawn_file_actions_addclosefrom_np(&actions_, next);
    pid_t pid = 0;
    const std::vector<char*> pointers = sys::argument_vector(argv);
    if (error == 0) error = ::posix_spawn(&pid, pointers[0], &actions_, &attributes_, pointers.data(), environ);
    if (error != 0) return fail_with(error, "start {}", quote(argv[0]));
    return pid;
  }

 private:
  posix_spawnattr_t attributes_{};
  posix_spawn_file_actions_t actions_{};
};

// Reads once, and counts what is past `limit`. Closes the pipe at its end.
Result<> read_output(sys::Fd& pipe, std::span<char> buffer, size_t limit, Captured& captured) {
  const ssize_t size = sys::retry_interrupted([&] { return ::read(pipe.get(), buffer.data(), buffer.size()); });
  if (size < 0 && errno == EAGAIN) return {};
  TRY(sys::check(size, "read the command's output"));
  if (size == 0) pipe.reset();
  const size_t kept = std::min<size_t>(size, limit - captured.text.size());
  captured.text.append(buffer.data(), kept);
  captured.dropped += size - kept;
  return {};
}

// Takes what is there and does not wait for the pipe's end: a fork of the host may hold the other side.
Result<> read_rest(sys::Fd& pipe, size_t limit, Captured& captured) {
  int waiting = 0;
  if (pipe) TRY(sys::check(::ioctl(pipe.get(), FIONREAD, &waiting), "read the command's output"));
  std::string buffer(waiting, '\0');
  if (waiting > 0) TRY(read_output(pipe, buffer, limit, captured));
  pipe.reset();
  return {};
}

}  // namespace

Result<std::string> find_program(const Options& options) {
  TRY(in_context("Options::program", refuse_nul(options.program)));
  if (!options.program.empty()) return options.program;
  const std::string folder = own_folder();
  std::string installed = folder + "/" CORDON_LIBDIR_TO_BINDIR "/cordon";
  if (!folder.empty() && is_program(installed)) return installed;
  const char* search_path = ::secure_getenv("PATH");
  for (const std::string_view entry : split(search_path == nullptr ? "" : search_path, ':')) {
    // A relative entry could lead into a folder that an earlier workload wrote to.
    if (std::string found = path::join(entry, "cordon"); entry.starts_with('/') && is_program(found)) return found;
  }
  return fail("find cordon: it is neither at {} nor on PATH; install it, or set Options::program", quote(installed));
}

Result<sys::Fd> make_memory_file() {
  TRY_ASSIGN(sys::Fd file,
             sys::check_fd(::memfd_create("cordon", MFD_CLOEXEC | MFD_ALLOW_SEALING), "make a file in memory"));
  return lifted(std::move(file));
}

Result<sys::Fd> make_sealed_file(std::string_view content) {
  // The write would raise SIGXFSZ in the host.
  if (rlimit limit{}; ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && content.size() > limit.rlim_cur) {
    return fail("pass {} bytes to cordon: that is above this process's RLIMIT_FSIZE; raise it", content.size());
  }
  TRY_ASSIGN(sys::Fd file, make_memory_file());
  TRY(in_context("fill a file in memory", sys::write_all(file, content)));
  TRY(sys::check(::lseek(file.get(), 0, SEEK_SET), "rewind a file in memory"));
  constexpr int kSeals = F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL;
  TRY(sys::check(::fcntl(file.get(), F_ADD_SEALS, kSeals), "seal a file in memory"));
  return file;
}

Result<> append_command(std::vector<std::string>& words, std::span<const std::string> command) {
  if (command.empty()) return fail("argv is empty; give a command");
  words.emplace_back("--");
  for (size_t i = 0; i < command.size(); ++i) {
    if (auto checked = refuse_nul(command[i]); !checked)
      return prefixed(cordon::format("argv[{}]", i), checked.error());
    words.push_back(command[i]);
  }
  return {};
}

Result<Child> Child::spawn(std::vector<std::string> words, std::initializer_list<sys::BorrowedFd> files,
                           const Options& options) {
  TRY_ASSIGN(std::string program, find_program(options));
  words.insert(words.begin(), std::move(program));
  TRY_ASSIGN(const sys::Fd input, make_sealed_file(options.input));
  TRY_ASSIGN(sys::Pipe out, make_output_pipe());
  TRY_ASSIGN(sys::Pipe err, make_output_pipe());
  std::vector<sys::BorrowedFd> fds{input, out.writer, err.writer};
  fds.insert(fds.end(), files);
  TRY_ASSIGN(const pid_t pid, SpawnSettings().spawn(words, fds));
  // Closed first, so that a host at its limit of descriptors has room for the pidfd.
  out.writer.reset();
  err.writer.reset();
  Child child;
  child.outputs_ = {std::move(out.reader), std::move(err.reader)};
  child.output_limit_ = options.output_limit;
  TRY(child.adopt(pid));
  return child;
}

// Where the host ignores SIGCHLD or reaps every child, the pid may already be free, or another's.
Result<> Child::adopt(pid_t pid) {
  Result<sys::Fd> pidfd = sys::open_child(pid).and_then(lifted);
  siginfo_t info{};
  if (::waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0) return {};
  if (!pidfd) {
    ::kill(pid, SIGKILL);
    std::ignore = sys::wait_for_exit(pid);
  }
  TRY_ASSIGN(pidfd_, std::move(pidfd));
  return {};
}

Child::~Child() {
  if (!is_reaped_ && signal(SIGKILL)) reap();
}

bool Child::signal(int number) const { return pidfd_ && sys::send_signal(pidfd_, number); }

std::optional<int> Child::reap() {
  is_reaped_ = true;
  siginfo_t info{};
  if (!pidfd_ || sys::retry_interrupted([&] { return ::waitid(kByPidfd, pidfd_.get(), &info, WEXITED); }) < 0) {
    return std::nullopt;
  }
  return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

Result<Ended> Child::collect() {
  Ended ended;
  const std::array captured{&ended.out, &ended.err};
  const auto buffer = std::make_unique_for_overwrite<char[]>(kChunk);  // the host's thread may have a small stack
  for (bool is_running = static_cast<bool>(pidfd_); is_running;) {
    std::array<pollfd, 3> waits{{{outputs_[0].get(), POLLIN}, {outputs_[1].get(), POLLIN}, {pidfd_.get(), POLLIN}}};
    TRY(sys::check(sys::retry_interrupted([&] { return ::poll(waits.data(), waits.size(), -1); }), "wait for cordon"));
    for (size_t i = 0; i < outputs_.size(); ++i) {
      if (waits[i].revents != 0) TRY(read_output(outputs_[i], {buffer.get(), kChunk}, output_limit_, *captured[i]));
    }
    is_running = waits.back().revents == 0;
  }
  for (size_t i = 0; i < outputs_.size(); ++i) TRY(read_rest(outputs_[i], output_limit_, *captured[i]));
  ended.status = reap();
  return ended;
}

std::string complaint_of(const Ended& ended) {
  const std::string_view said = trim(ended.err.text);
  if (!said.empty()) return std::string(said);
  return ended.status ? cordon::format("cordon ended with status {} and no answer", *ended.status)
                      : "cordon ended with no answer";
}

}  // namespace cordon::client
