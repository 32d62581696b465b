#include "launch/shield.h"

#include <malloc.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "launch/launch.h"
#include "sys/capabilities.h"
#include "sys/executable.h"
#include "sys/file.h"

namespace cordon::launch {
namespace {

// These describe the whole process, as its limits and its mappings do.
struct {
  bool shielded = false;
  int program_mount = -1;
  rlimit descriptors{};
  uintptr_t heap_start = 0;
} process;

Result<> detach_from(sys::BorrowedFd program) {
  TRY_ASSIGN(sys::Fd mount, in_context("protect the runtime's program file", sys::detach_executable(program)));
  process.program_mount = mount.release();
  process.shielded = true;
  return {};
}

uintptr_t page_below(uintptr_t address) { return address - address % ::getpagesize(); }
uintptr_t page_above(uintptr_t address) { return page_below(address + ::getpagesize() - 1); }

// Only those that lie wholly in the range.
void discard_pages(uintptr_t from, uintptr_t to) {
  const uintptr_t start = page_above(from);
  const uintptr_t end = page_below(to);
  if (end > start) ::madvise(reinterpret_cast<void*>(start), end - start, MADV_DONTNEED);
}

// One heap that only grows at its end, so that the guardian can give it all back with one call.
void gather_heap() {
  ::mallopt(M_MMAP_MAX, 0);
  ::mallopt(M_ARENA_MAX, 1);
  ::mallopt(M_TRIM_THRESHOLD, -1);
  process.heap_start = page_above(reinterpret_cast<uintptr_t>(::sbrk(0)));
}

Result<> raise_descriptor_limit() {
  TRY(sys::check(::getrlimit(RLIMIT_NOFILE, &process.descriptors), "read the limit on descriptors"));
  const rlimit raised{process.descriptors.rlim_max, process.descriptors.rlim_max};
  return sys::check(::setrlimit(RLIMIT_NOFILE, &raised), "raise the limit on descriptors");
}

}  // namespace

Result<> shield_runtime() {
  gather_heap();
  TRY(raise_descriptor_limit());
  TRY_ASSIGN(const bool may_mount, sys::look_up_capability(CAP_SYS_ADMIN));
  if (!may_mount) return {};  // left to gain_namespace_privilege or exec
  TRY_ASSIGN(const sys::Fd program, sys::open("/proc/self/exe", O_PATH));
  return detach_from(program);
}

Result<> shield_in_own_mount_namespace() {
  TRY_ASSIGN(const sys::Status running, sys::open("/proc/self/exe", O_PATH).and_then(sys::status_of));
  const std::string& path = sys::program_path();
  TRY(sys::check(::unshare(CLONE_NEWNS), "make a mount namespace"));
  // Only a mount of our own namespace can be copied, so the file is found again.
  TRY_ASSIGN(const sys::Fd program, sys::open(path, O_PATH));
  TRY(in_context("find the runtime's program file", sys::expect_inode(program, sys::inode_of(running))));
  return detach_from(program);
}

namespace {

Result<> enter_own_user_namespace() {
  const std::array uids{IdRange{::geteuid(), ::geteuid(), 1}};
  const std::array gids{IdRange{::getegid(), ::getegid(), 1}};
  TRY(sys::check(::unshare(CLONE_NEWUSER), "make a user namespace, which a user other than root needs"));
  TRY(sys::write_file(sys::kCwd, "/proc/self/setgroups", "deny"));
  TRY(sys::write_id_maps(::getpid(), uids, gids));
  return shield_in_own_mount_namespace();
}

std::string remedy_for_user_namespace(int code) {
  const auto is_set = [](const char* name, std::string_view value) {
    return sys::read_file(sys::kCwd, cordon::format("/proc/sys/kernel/{}", name)) == value;
  };
  if (code == ENOSPC) return "; raise the sysctl user.max_user_namespaces";
  if (code != EPERM && code != EACCES) return "";
  if (is_set("unprivileged_userns_clone", "0\n")) return "; set the sysctl kernel.unprivileged_userns_clone to 1";
  if (!is_set("apparmor_restrict_unprivileged_userns", "1\n")) return "";
  return "; AppArmor restricts user namespaces here (kernel.apparmor_restrict_unprivileged_userns), so " +
         std::string(kAppArmorRemedy);
}

}  // namespace

Result<> gain_namespace_privilege() {
  if (process.shielded) return {};
  auto entered = enter_own_user_namespace();
  if (!entered) entered.error().message += remedy_for_user_namespace(entered.error().code);
  return entered;
}

bool is_shielded() { return process.shielded; }

void release_program_mount() { sys::Fd(std::exchange(process.program_mount, -1)).reset(); }

Result<> restore_descriptor_limit() {
  rlimit limit{};
  TRY(sys::check(::getrlimit(RLIMIT_NOFILE, &limit), "read the limit on descriptors"));
  limit.rlim_cur = process.descriptors.rlim_cur;
  return sys::check(::setrlimit(RLIMIT_NOFILE, &limit), "restore the limit on descriptors");
}

void discard_heap_and_environment() {
  discard_pages(process.heap_start, page_above(reinterpret_cast<uintptr_t>(::sbrk(0))));
  // The environment lies between the arguments and the program's name.
  const std::span<char> arguments = sys::command_line();
  discard_pages(reinterpret_cast<uintptr_t>(arguments.data() + arguments.size()), ::getauxval(AT_EXECFN));
}

}  // namespace cordon::launch
