#include "launch/id_map.h"

#include <sched.h>

#include "sys/file.h"
#include "sys/mount.h"
#include "sys/process.h"

namespace cordon::launch {
namespace {

Result<sys::Fd> map_and_open(pid_t holder, const harden::IdMap& map) {
  TRY(sys::write_id_maps(holder, map.uids, map.gids));
  return sys::open(cordon::format("/proc/{}/ns/user", holder), O_RDONLY);
}

// A namespace gets its maps only through a process that is in it.
Result<sys::Fd> make_user_namespace(const harden::IdMap& map) {
  TRY_ASSIGN(sys::Pipe lifeline, sys::make_pipe());
  TRY_ASSIGN(const sys::Child holder, sys::fork_with(CLONE_NEWUSER));
  if (holder.pid == 0) {
    lifeline.writer.reset();
    ::_exit(sys::wait_readable(lifeline.reader, std::nullopt) ? 0 : 1);
  }
  auto user_namespace = map_and_open(holder.pid, map);
  lifeline.writer.reset();
  TRY(sys::wait_for_exit(holder.pid));
  return user_namespace;
}

}  // namespace

Result<sys::BorrowedFd> IdMapper::namespace_for(const harden::IdMap& map) {
  for (const Made& made : made_) {
    if (made.uids == map.uids && made.gids == map.gids) return made.user_namespace;
  }
  TRY_ASSIGN(sys::Fd user_namespace, in_context("make a user namespace", make_user_namespace(map)));
  return made_.emplace_back(Made{map.uids, map.gids, std::move(user_namespace)}).user_namespace;
}

Result<> IdMapper::apply(const harden::IdMap& map, sys::BorrowedFd tree) {
  TRY_ASSIGN(const sys::BorrowedFd user_namespace, namespace_for(map));
  // One submount that takes no map fails them all. Unmapped, they give no more than a plain bind does.
  if (map.covers_submounts && sys::map_ids(tree, user_namespace, sys::Depth::kAll)) return {};
  auto mapped = sys::map_ids(tree, user_namespace, sys::Depth::kTop);
  if (failed_with(mapped, EINVAL)) return fail("its file system takes no id map");
  return mapped;
}

}  // namespace cordon::launch
