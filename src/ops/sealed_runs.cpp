#include "ops/sealed_runs.h"

#include <grp.h>
#include <sys/mman.h>

#include <csignal>

#include "admission/admission.h"
#include "base/path.h"
#include "base/text.h"
#include "json/reader.h"
#include "json/writer.h"
#include "ops/lifecycle.h"
#include "sys/file.h"
#include "sys/process.h"

namespace cordon::ops {
namespace {

constexpr Duration kTimePerUser = seconds(30);

// No variable moves it, or a revocation would miss the run. An entry is a link to a container's state folder.
std::string list_of(uint32_t uid) {
  return uid == 0 ? "/run/cordon-sealed" : cordon::format("/run/user/{}/cordon-sealed", uid);
}

Result<std::string> entry_of(const Container& container, const admission::Seal& seal) {
  TRY_ASSIGN(const sys::Status folder, sys::status_of(container.folder.fd()));
  return cordon::format("{}/{}-{}", list_of(seal.caller), folder.st_dev, folder.st_ino);
}

Result<> remove_entry(const std::string& entry) {
  if (::unlink(entry.c_str()) == 0 || errno == ENOENT) return {};
  return fail_errno("remove {}", entry);
}

bool is_same_file(const std::string& named, const std::string& installed) {
  const auto inode = [](const std::string& file) {
    return sys::open(file, O_PATH).and_then(sys::status_of).map(sys::inode_of).value_or(InodeId{});
  };
  return inode(named.empty() ? std::string(policy::kHostPolicyPath) : named) == inode(installed);
}

Result<> revoke_entry(const std::string& entry, const policy::HostPolicy& policy, Revocation& done) {
  auto link = sys::read_link(sys::kCwd, entry);
  if (failed_with(link, ENOENT)) return {};
  TRY_ASSIGN(const std::string target, std::move(link));
  TRY_ASSIGN(const ContainerId id, ContainerId::parse(path::name(target)));
  TRY_ASSIGN(const auto container, look_up({.root = std::string(path::parent(target))}, id));
  if (!container || !container->guardian || !container->state.seal) return {};
  if (!is_same_file(container->state.host_policy, policy.path)) return {};
  if (admission::standing_grant(policy, *container->state.seal)) return {};
  TRY(stop(*container));
  done.ended.push_back(id.text());
  return {};
}

Result<std::vector<std::string>> names_in(const std::string& folder) {
  auto names = sys::open(folder, O_PATH | O_DIRECTORY).and_then(sys::list_folder);
  if (failed_with(names, ENOENT)) return {};
  return names;
}

void note(Revocation& done, const Result<>& result) {
  if (!result) done.errors.push_back(result.error().message);
}

Result<> revoke_own(const policy::HostPolicy& policy, Revocation& done) {
  const std::string list = list_of(::geteuid());
  TRY_ASSIGN(const auto names, names_in(list));
  for (const std::string& name : names) note(done, revoke_entry(path::join(list, name), policy, done));
  return {};
}

[[noreturn]] void revoke_in_child(const sys::Status& user, const policy::HostPolicy& policy, sys::BorrowedFd answer) {
  if (::setgroups(0, nullptr) < 0 || ::setgid(user.st_gid) < 0 || ::setuid(user.st_uid) < 0) ::_exit(1);
  Revocation done;
  note(done, revoke_own(policy, done));
  json::Writer out;
  out.begin_object().field("ended", done.ended).field("errors", done.errors).end_object();
  ::_exit(sys::write_all(answer, out.take()) ? 0 : 1);
}

// A user writes their own state, so root must not act on it: it could name any process.
Result<> revoke_as(const sys::Status& user, const policy::HostPolicy& policy, Revocation& done) {
  TRY_ASSIGN(const sys::Fd answer, sys::check_fd(::memfd_create("revoked", MFD_CLOEXEC), "make a file in memory"));
  TRY_ASSIGN(const sys::Child child, sys::fork_with());
  if (child.pid == 0) revoke_in_child(user, policy, answer);
  if (!sys::wait_readable(child.pidfd, kTimePerUser).value_or(false)) TRY(sys::send_signal(child.pidfd, SIGKILL));
  TRY_ASSIGN(const int status, sys::wait_for_exit(child.pid));
  if (status != 0) return fail("the search ended with status {}; try again", status);
  TRY_ASSIGN(const std::string text, sys::read_file(sys::kCwd, sys::proc_path(answer)));
  TRY(json::read(text, json::Mode::kStored, [&](json::Value root) {
    for (const json::Value id : root["ended"].elements()) done.ended.push_back(id.get<std::string>());
    for (const json::Value error : root["errors"].elements()) done.errors.push_back(error.get<std::string>());
    return true;
  }));
  return {};
}

Result<> revoke_users(const policy::HostPolicy& policy, Revocation& done) {
  TRY_ASSIGN(const auto names, names_in("/run/user"));
  for (const std::string& name : names) {
    sys::Status user{};
    if (::lstat(path::join("/run/user", name).c_str(), &user) < 0) continue;
    if (user.st_uid == 0 || name != std::to_string(user.st_uid)) continue;
    note(done, in_context("end the runs of uid " + name, revoke_as(user, policy, done)));
  }
  return {};
}

}  // namespace

Result<> enlist(const Context& context, const Container& container) {
  const auto& seal = container.state.seal;
  if (!seal) return {};
  TRY_ASSIGN(const std::string entry, entry_of(container, *seal));
  TRY(sys::make_folders(list_of(seal->caller), 0700));
  TRY(remove_entry(entry));  // a folder that was removed by hand may have had this inode
  const std::string folder = path::join(context.root, container.id.text());
  return sys::check(::symlink(folder.c_str(), entry.c_str()), "list the sealed run as {}", entry);
}

Result<> delist(const Container& container) {
  const auto& seal = container.state.seal;
  return seal ? entry_of(container, *seal).and_then(remove_entry) : Result<>();
}

Revocation revoke_runs(const policy::HostPolicy& policy) {
  Revocation done;
  note(done, revoke_own(policy, done));
  if (::geteuid() == 0) note(done, revoke_users(policy, done));
  return done;
}

}  // namespace cordon::ops
