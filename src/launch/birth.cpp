#include "launch/birth.h"

#include <sched.h>

#include <csignal>

#include "base/text.h"
#include "launch/channel.h"
#include "launch/confine.h"
#include "sys/file.h"

namespace cordon::launch {
namespace {

Result<sys::Child> fork_guardian(Birth& birth, uint64_t flags, sys::BorrowedFd cgroup) {
  const auto& user = birth.request.plan->namespaces.user;
  if (user && user->path.empty()) flags |= CLONE_NEWUSER;
  TRY_ASSIGN(sys::Child child,
             in_context("make the container's namespaces",
                        sys::fork_with(flags | CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS, cgroup)));
  if (child.pid == 0) become_guardian(birth);
  return child;
}

struct Join {
  int kind;
  const std::string& path;
};

// A new uts namespace starts as a copy, which is how a Pod's hostname arrives. Joining a user namespace comes last,
// since it gives up the privilege for the others.
std::vector<Join> joins_of(const harden::Namespaces& namespaces) {
  std::vector<Join> joins;
  if (!namespaces.engine_network_path.empty()) joins.push_back({CLONE_NEWNET, namespaces.engine_network_path});
  if (!namespaces.uts_to_copy.empty()) joins.push_back({CLONE_NEWUTS, namespaces.uts_to_copy});
  if (namespaces.user && !namespaces.user->path.empty()) joins.push_back({CLONE_NEWUSER, namespaces.user->path});
  return joins;
}

Result<> join_and_fork(Birth& birth, std::span<const Join> joins, sys::BorrowedFd cgroup) {
  for (const auto& [kind, path] : joins) {
    if (kind == CLONE_NEWUSER) TRY(leave_groups());
    const std::string name = quote(path);
    TRY_ASSIGN(const sys::Fd space, in_context("linux.namespaces", sys::open(path, O_RDONLY | O_NONBLOCK)));
    TRY(sys::check(::setns(space.get(), kind), "linux.namespaces: join {}", name));
  }
  TRY_ASSIGN(const sys::Child guardian, fork_guardian(birth, CLONE_PARENT, cgroup));
  ::_exit(0);
}

// The runtime must stay in its own namespaces, for its hooks, so a go-between joins the engine's.
Result<sys::Child> fork_through_go_between(Birth& birth, std::span<const Join> joins, sys::BorrowedFd cgroup) {
  TRY_ASSIGN(const sys::Child go_between, sys::fork_with());
  if (go_between.pid == 0) die(birth.guardian_channel.far, join_and_fork(birth, joins, cgroup).error());
  birth.guardian_channel.far.reset();
  TRY(sys::wait_for_exit(go_between.pid));
  TRY_ASSIGN(const sys::Packet hello, expect(birth.guardian_channel.near, Message::kHello));
  TRY_ASSIGN(sys::Fd pidfd, sys::open_child(hello.sender));
  return sys::Child{hello.sender, std::move(pidfd)};
}

}  // namespace

Result<> CgroupMessage::send(sys::BorrowedFd channel, std::span<const sys::Fd> tasks, std::string_view text,
                             std::span<const int> fds) {
  std::vector<int> all;
  for (const sys::Fd& file : tasks) all.push_back(file.get());
  all.insert(all.end(), fds.begin(), fds.end());
  return launch::send(channel, Message::kCgroup, cordon::format("{} {}", tasks.size(), text), all);
}

Result<sys::Packet> CgroupMessage::receive_and_join(sys::BorrowedFd channel) {
  TRY_ASSIGN(sys::Packet packet, expect(channel, Message::kCgroup));
  std::string_view text = packet.data;
  const auto count = parse_integer<size_t>(take_until(text, ' '));
  if (!count || *count > packet.fds.size()) return fail("the cgroup's descriptors did not arrive");
  TRY(write_zero_to_each(std::span(packet.fds).first(*count)));
  TRY(sys::check(::unshare(CLONE_NEWCGROUP), "make a cgroup namespace"));
  packet.data = std::string(text);
  packet.fds.erase(packet.fds.begin(), packet.fds.begin() + static_cast<ptrdiff_t>(*count));
  return packet;
}

Result<sys::Child> spawn_guardian(Birth& birth, sys::BorrowedFd cgroup) {
  const std::vector<Join> joins = joins_of(birth.request.plan->namespaces);
  if (joins.empty()) return fork_guardian(birth, 0, cgroup);
  birth.guardian_says_hello = true;
  return fork_through_go_between(birth, joins, cgroup);
}

}  // namespace cordon::launch
