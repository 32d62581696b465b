#include "selftest/stage.h"

#include <ftw.h>
#include <netinet/in.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstdio>
#include <cstdlib>

#include "base/path.h"
#include "sys/file.h"

namespace cordon::selftest {
namespace {

// What the control finds in place of the kernel's files.
constexpr std::pair<const char*, const char*> kStandIns[] = {
    {"dev/null", ""},
    {"proc/interrupts", "0\n"},
    {"proc/sys/kernel/core_pattern", "core\n"},
    {"sys/fs/cgroup/cgroup.controllers", "cpu memory pids\n"},
    {"sys/fs/cgroup/cpu.max", "max 100000\n"},
    {"sys/fs/cgroup/cpu.stat", "nr_throttled 0\n"},
    {"sys/fs/cgroup/memory.max", "max\n"},
    {"sys/fs/cgroup/pids.max", "max\n"},
};

template <class Address>
Result<sys::Fd> listen_at(int family, const Address& address, size_t size) {
  TRY_ASSIGN(sys::Fd socket, sys::check_fd(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket"));
  TRY(sys::check(::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), socklen_t(size)), "bind a socket"));
  TRY(sys::check(::listen(socket.get(), SOMAXCONN), "listen on a socket"));
  return socket;
}

}  // namespace

Result<> put_file(const std::string& path, std::string_view text) {
  TRY(sys::make_folders(std::string(path::parent(path)), 0777));
  return sys::replace_file(sys::kCwd, path, text, 0666);
}

Stage::~Stage() {
  if (folder_.empty()) return;
  const auto remove = [](const char* path, const sys::Status*, int, FTW*) {
    std::ignore = std::remove(path);
    return 0;
  };
  ::nftw(folder_.c_str(), remove, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

Result<> Stage::build() {
  uint64_t random = 0;
  TRY(sys::check(::getrandom(&random, sizeof random, GRND_INSECURE), "make up a name"));
  const std::string name = cordon::format("{}{:016x}", kNamePrefix, random);
  const char* temporary = std::getenv("TMPDIR");
  const std::string folder = path::join(temporary != nullptr && *temporary == '/' ? temporary : "/tmp", name);
  // Inside it everyone may write, so that no mode is taken for a guard.
  ::umask(0);
  TRY(sys::check(::mkdir(folder.c_str(), 0700), "make the folder {}", folder));
  folder_ = folder;
  control_ = {.base = folder + "/control", .name = name, .namespaces = own_namespaces()};
  for (const auto& [file, text] : kStandIns) TRY(put_file(path::join(control_.base, file), text));
  TRY(build_work(work()));
  TRY(build_work(control_.work()));
  TRY(listen_on_socket('\0' + name));
  return listen_on_port();
}

Result<> Stage::build_work(const std::string& work) {
  TRY(put_file(work + "/.git/HEAD", "ref: refs/heads/main\n"));
  TRY(put_file(work + "/.git/config", "[core]\n\trepositoryformatversion = 0\n"));
  for (const char* name : {"hooks", "objects", "refs"}) TRY(sys::make_folders(work + "/.git/" + name, 0777));
  TRY(put_file(path::join(work, kLockFile), ""));
  TRY_ASSIGN(const sys::Fd folder, sys::open(work, O_PATH));
  return listen_on_socket(path::join(sys::proc_path(folder), kSocketFile));  // short, however long TMPDIR is
}

Result<> Stage::listen_on_socket(const std::string& address) {
  sockaddr_un local{AF_UNIX};
  const size_t length = address.copy(&local.sun_path[0], sizeof local.sun_path);
  TRY_ASSIGN(listeners_.emplace_back(), listen_at(AF_UNIX, local, offsetof(sockaddr_un, sun_path) + length));
  return {};
}

Result<> Stage::listen_on_port() {
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  TRY_ASSIGN(listeners_.emplace_back(), listen_at(AF_INET, address, size));
  TRY(sys::check(::getsockname(listeners_.back().get(), reinterpret_cast<sockaddr*>(&address), &size),
                 "find the port"));
  control_.port = std::to_string(ntohs(address.sin_port));
  return {};
}

}  // namespace cordon::selftest
