#include "ops/clean.h"

#include <csignal>
#include <ctime>

#include "base/path.h"
#include "base/text.h"
#include "ops/history.h"
#include "ops/lifecycle.h"
#include "ops/reporting.h"
#include "sys/file.h"
#include "sys/places.h"
#include "sys/process.h"

namespace cordon::ops {
namespace {

using Action = Leftover::Action;
using Kind = Leftover::Kind;

// Far longer than any live writer leaves a draft, or a state folder empty.
constexpr time_t kStaleSeconds = 60;

bool is_stale(const sys::Status& status) { return status.st_mtime + kStaleSeconds < ::time(nullptr); }

// In doubt, it lives.
bool keeper_lives(const store::Origin& origin) {
  if (origin.keeper <= 0) return true;  // it is outside our pid namespace
  const auto process = sys::identify_process(static_cast<pid_t>(origin.keeper));
  if (!process) return ::kill(static_cast<pid_t>(origin.keeper), 0) == 0 || errno != ESRCH;
  const uint64_t tick = seconds(1).nanoseconds / ::sysconf(_SC_CLK_TCK);
  if (process->start_time > origin.created_at / tick) return false;
  const auto alive = sys::open_process(*process);
  return !alive || alive->has_value();
}

// `create` died before its caller could learn of the container.
bool was_abandoned(const report::RunRecord& record) {
  return record.guardian.pid == 0 ||
         (record.progress.ending == report::Ending::kFailed && record.progress.started_at == 0);
}

Leftover judge(const Container& container) {
  const auto verdict = [&](Action action, std::string reason) {
    return Leftover{Kind::kContainer, container.folder.path(), action, std::move(reason)};
  };
  const store::Origin& origin = container.state.origin;
  if (container.state.created.empty()) return verdict(Action::kWouldRemove, "a `create` or `delete` died halfway");
  if (!container.is_of_this_boot) return verdict(Action::kWouldRemove, "it is from before the last boot");
  if (!is_in_sight(container)) return verdict(Action::kKept, "it was made in another pid namespace");
  if (was_abandoned(container.record)) return verdict(Action::kWouldRemove, "its `create` died halfway");
  if (keeper_lives(origin)) {
    return verdict(Action::kKept, cordon::format("process {}, which asked for it, may yet delete it", origin.keeper));
  }
  if (!origin.pid_file.empty() && ::access(origin.pid_file.c_str(), F_OK) == 0) {
    return verdict(Action::kKept,
                   cordon::format("its engine still has {}, and may yet delete it", quote(origin.pid_file)));
  }
  return verdict(Action::kWouldRemove, "it has ended, and so has the process that asked for it");
}

// Other programs share a root, so an empty folder is known to be ours only in our own.
bool is_ours(const Context& context, const Container& container) {
  if (container.folder.record_fd()) return true;
  return context.root == sys::state_folder() && sys::status_of(container.folder.fd()).map(is_stale).value_or(false);
}

Result<std::optional<Leftover>> clean_container(const Context& context, const ContainerId& id, bool dry_run) {
  TRY_ASSIGN(auto container, look_up(context, id));
  if (!container || container->guardian || !is_ours(context, *container)) return std::nullopt;
  if (container->folder.is_locked_by_another()) return std::nullopt;  // a `create` or `delete` is at work
  TRY_ASSIGN(const bool exists, container->lock());
  if (!exists || container->guardian) return std::nullopt;
  Leftover leftover = judge(*container);
  if (leftover.action == Action::kKept || dry_run) return leftover;
  TRY(tear_down(context, *container));
  leftover.action = Action::kRemoved;
  return leftover;
}

void clean_root(const Context& context, bool dry_run, std::vector<Leftover>& found) {
  const auto ids = store::list_ids(context.root);
  if (!ids) return found.push_back({Kind::kContainer, context.root, Action::kFailed, ids.error().message});
  for (const ContainerId& id : *ids) {
    auto leftover = clean_container(context, id, dry_run);
    if (leftover && *leftover) found.push_back(std::move(**leftover));
    if (leftover || failed_with(leftover, EACCES)) continue;  // another user's
    found.push_back({Kind::kContainer, path::join(context.root, id.text()), Action::kFailed, leftover.error().message});
  }
}

void clean_drafts(bool dry_run, std::vector<Leftover>& found) {
  const std::string cache = sys::cache_folder();
  const auto names = sys::open(cache, O_PATH | O_DIRECTORY).and_then(sys::list_folder);
  for (const std::string& name : names.value_or(std::vector<std::string>{})) {
    Leftover draft{Kind::kDraft, path::join(cache, name), Action::kWouldRemove, "its writer died halfway"};
    sys::Status status{};
    if (!name.starts_with(".seccomp-") || ::lstat(draft.path.c_str(), &status) < 0 || !is_stale(status)) continue;
    if (!dry_run) {
      const Result<> removed = sys::check(::unlink(draft.path.c_str()), "remove it");
      draft.action = removed ? Action::kRemoved : Action::kFailed;
      if (!removed) draft.reason = removed.error().message;
    }
    found.push_back(std::move(draft));
  }
}

}  // namespace

Result<std::vector<Leftover>> clean(const Context& context, bool dry_run) {
  std::vector<Leftover> found;
  TRY_ASSIGN(const auto roots, known_roots(context));
  Context each = context;
  for (const std::string& root : roots) {
    each.root = root;
    clean_root(each, dry_run, found);
  }
  clean_drafts(dry_run, found);
  return found;
}

}  // namespace cordon::ops
