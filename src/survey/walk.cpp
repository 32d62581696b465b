#include "survey/walk.h"

#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <strings.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <memory>
#include <mutex>
#include <optional>

#include "base/path.h"
#include "base/text.h"
#include "harden/source_table.h"
#include "sys/cpus.h"
#include "sys/file.h"

namespace cordon::survey {
namespace {

using Kind = Finding::Kind;

// About a millisecond of work, which is when a thread begins to pay.
constexpr uint64_t kEntriesBeforeHelp = 2000;
// For each thread. Growing the descriptor table past 64 stalls a threaded process for an RCU grace period.
constexpr size_t kMostOpenFolders = 12;
constexpr Bytes kMostFindingText = mebibytes(64);
constexpr size_t kListingSize = 32 * 1024;

// A folder that has been listed, with the subfolders still to visit.
struct Frame {
  sys::Fd fd;     // closed while the walk is far below
  InodeId inode;  // set when it is closed
  size_t path_size = 0;
  bool in_git = false;
  std::vector<std::string> subfolders;
};

struct Job {
  std::string path;
  Frame frame;
};

// What the two threads share. One hands the other a job when that has none.
struct Team {
  const std::string& top_path;
  const std::vector<std::string>& skipped;
  uint64_t most_entries;

  std::atomic<uint64_t> entries = 0;
  std::atomic<bool> wants_job = false;
  std::atomic<bool> has_failed = false;
  std::mutex mutex;
  std::condition_variable changed;
  std::optional<Job> job;
  int busy = 1;

  void offer(Job offered) {
    const std::lock_guard lock(mutex);
    wants_job = false;
    job = std::move(offered);
    ++busy;
    changed.notify_one();
  }

  // Nothing once all the work is done.
  std::optional<Job> await_job(bool has_finished_one) {
    std::unique_lock lock(mutex);
    if (has_finished_one && --busy == 0) changed.notify_one();
    while (!job && busy > 0) {
      wants_job = true;
      changed.wait(lock);
    }
    return std::exchange(job, std::nullopt);
  }
};

// The names by which git knows one of its directories.
struct GitNames {
  bool head = false, objects = false, refs = false, commondir = false;

  void note(std::string_view name) {
    head |= name == "HEAD";
    objects |= name == "objects";
    refs |= name == "refs";
    commondir |= name == "commondir";
  }
  [[nodiscard]] bool are_complete() const { return head && (commondir || (objects && refs)); }
};

// A file system that folds case gives git any of these for ".git".
bool is_dot_git(std::string_view name) { return name.size() == 4 && ::strncasecmp(name.data(), ".git", 4) == 0; }

class Walker {
 public:
  explicit Walker(Team& team) : team_(team) {}

  Result<std::vector<Finding>> lead(sys::BorrowedFd top) {
    may_call_help_ = true;
    outcome_ = enter(top, ".", false);
    if (outcome_) outcome_ = finish_stack();
    serve(true);
    if (helper_) dismiss_helper();
    if (!outcome_) return forward_failure(outcome_.error());
    std::ranges::sort(findings_);
    findings_.erase(std::unique(findings_.begin(), findings_.end()), findings_.end());
    return std::move(findings_);
  }

 private:
  void serve(bool has_finished_one) {
    for (;; has_finished_one = true) {
      if (!outcome_) team_.has_failed = true;
      auto job = team_.await_job(has_finished_one);
      if (!job) return;
      path_ = std::move(job->path);
      stack_.clear();
      stack_.push_back(std::move(job->frame));
      if (outcome_) outcome_ = finish_stack();
    }
  }

  void call_help() {
    may_call_help_ = false;
    helper_ = std::make_unique<Walker>(team_);
    const auto run = [](void* walker) -> void* {
      static_cast<Walker*>(walker)->thread_id_ = ::gettid();
      static_cast<Walker*>(walker)->serve(false);
      return nullptr;
    };
    if (sys::start_thread_elsewhere(thread_, run, helper_.get()) != 0) helper_.reset();
  }

  void dismiss_helper() {
    ::pthread_join(thread_, nullptr);
    // The join returns a moment before the kernel has let go of the thread, and until then setns and unshare fail.
    while (::tgkill(::getpid(), helper_->thread_id_, 0) == 0) ::sched_yield();
    if (outcome_) outcome_ = std::move(helper_->outcome_);
    std::ranges::move(helper_->findings_, std::back_inserter(findings_));
  }

  Result<> finish_stack() {
    while (!stack_.empty() && !team_.has_failed.load(std::memory_order_relaxed)) {
      if (may_call_help_ && team_.entries > kEntriesBeforeHelp) call_help();
      if (team_.wants_job.load(std::memory_order_relaxed)) TRY(share_work());
      TRY(stack_.back().subfolders.empty() ? leave() : visit_next());
    }
    return {};
  }

  // Gives away half of the outermost folder that has some left, as that likely holds the most.
  Result<> share_work() {
    for (size_t depth = stack_.size() - std::min(stack_.size(), kMostOpenFolders); depth < stack_.size(); ++depth) {
      Frame& frame = stack_[depth];
      const size_t count = (frame.subfolders.size() + (depth + 1 < stack_.size() ? 1 : 0)) / 2;
      if (count == 0 || !frame.fd) continue;
      Job job{path_.substr(0, frame.path_size), {.path_size = frame.path_size, .in_git = frame.in_git}};
      TRY_ASSIGN(job.frame.fd, sys::duplicate(frame.fd));
      std::move(frame.subfolders.end() - static_cast<ptrdiff_t>(count), frame.subfolders.end(),
                std::back_inserter(job.frame.subfolders));
      frame.subfolders.resize(frame.subfolders.size() - count);
      team_.offer(std::move(job));
      break;
    }
    return {};
  }

  Result<> visit_next() {
    Frame& parent = stack_.back();
    const std::string name = std::move(parent.subfolders.back());
    parent.subfolders.pop_back();
    path_.resize(parent.path_size);
    path_.append(path_.empty() ? "" : "/").append(name);
    if (std::ranges::find(team_.skipped, path_) != team_.skipped.end()) return {};
    if (is_user_state()) return add(Kind::kUserState, path_);
    return enter(parent.fd, name.c_str(), parent.in_git || is_dot_git(name));
  }

  // The last three names tell, and near the top some of those are the top's own.
  [[nodiscard]] bool is_user_state() const {
    if (path::parent(path::parent(path::parent(path_))).empty()) {
      return harden::is_user_state(path::join(team_.top_path, path_));
    }
    return harden::is_user_state(path_);
  }

  Result<> enter(sys::BorrowedFd parent, const char* name, bool in_git) {
    Frame frame{.fd = sys::Fd(::openat(parent.get(), name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)),
                .path_size = path_.size(),
                .in_git = in_git};
    if (!frame.fd) return skip_or_fail(errno, parent, name);
    TRY(list(frame));
    if (frame.subfolders.empty()) return {};
    stack_.push_back(std::move(frame));
    if (stack_.size() <= kMostOpenFolders) return {};
    Frame& distant = stack_[stack_.size() - kMostOpenFolders - 1];
    if (!distant.fd) return {};
    TRY_ASSIGN(const sys::Status status, sys::status_of(distant.fd));
    distant.inode = sys::inode_of(status);
    distant.fd.reset();
    return {};
  }

  Result<> skip_or_fail(int code, sys::BorrowedFd parent, const char* name) {
    if (code == ENOENT) return {};
    if (code != EACCES && code != EPERM) return fail_with(code, "open {}", quote(path_));
    sys::Status status{};
    const bool can_enter_parent = ::fstatat(parent.get(), name, &status, AT_SYMLINK_NOFOLLOW) == 0;
    return add(Kind::kUnreadable, std::string(can_enter_parent ? path_ : path::parent(path_)));
  }

  Result<> leave() {
    const Frame left = std::move(stack_.back());
    stack_.pop_back();
    if (stack_.empty() || stack_.back().fd) return {};
    TRY_ASSIGN(stack_.back().fd, sys::open_at(left.fd, "..", O_PATH | O_DIRECTORY));
    return sys::expect_inode(stack_.back().fd, stack_.back().inode);
  }

  Result<> list(Frame& frame) {
    GitNames names;
    links_.clear();
    for (bool is_over = false; !is_over;) {
      const ssize_t size = ::getdents64(frame.fd.get(), listing_.get(), kListingSize);
      if (size == 0 || (size < 0 && errno == ENOENT)) break;
      if (const int code = errno; size < 0) return fail_with(code, "list {}", quote(path_));
      uint64_t count = 0;
      for (ssize_t offset = 0; offset < size;) {
        const auto* entry = reinterpret_cast<const dirent64*>(listing_.get() + offset);
        offset += entry->d_reclen;
        is_over = entry->d_off == INT64_MAX;  // ext4 marks the last entry so, which saves a call
        const std::string_view name = entry->d_name;
        if (name == "." || name == "..") continue;
        ++count;
        names.note(name);
        if (entry->d_type != DT_REG || is_dot_git(name)) TRY(note(frame, name, entry->d_type));
      }
      if (team_.entries.fetch_add(count) + count > team_.most_entries) {
        return Failure(Error{cordon::format("it has more than {} entries", team_.most_entries), E2BIG});
      }
    }
    if (names.are_complete()) TRY(add(Kind::kGitFolder, path_));
    frame.in_git |= names.are_complete();
    if (!frame.in_git) return {};
    for (const std::string& link : links_) TRY(add(Kind::kLinkInGit, path::join(path_, link)));
    return {};
  }

  Result<> note(Frame& frame, std::string_view name, unsigned type) {
    if (type == DT_UNKNOWN) {
      TRY_ASSIGN(type, look_up_type(frame.fd, std::string(name)));
    }
    if (type == DT_SOCK || type == DT_FIFO) return add(Kind::kSocket, path::join(path_, name));
    if (type == DT_DIR) frame.subfolders.emplace_back(name);
    if (type == DT_LNK) links_.emplace_back(name);
    return is_dot_git(name) ? add(Kind::kDotGit, path::join(path_, name)) : Result<>();
  }

  Result<unsigned> look_up_type(sys::BorrowedFd folder, const std::string& name) {
    sys::Status status{};
    if (::fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) return IFTODT(status.st_mode);
    const int code = errno;
    if (code == EACCES) TRY(add(Kind::kUnreadable, path_));
    if (code == EACCES || code == ENOENT) return DT_UNKNOWN;
    return fail_with(code, "inspect {}", quote(path::join(path_, name)));
  }

  Result<> add(Kind kind, std::string path) {
    finding_text_ += path.size() + sizeof(Finding);
    if (finding_text_ > kMostFindingText.count) return Failure(Error{"it has too many repositories or sockets", E2BIG});
    findings_.push_back({std::move(path), kind});
    return {};
  }

  Team& team_;
  Result<> outcome_;
  std::vector<Finding> findings_;
  uint64_t finding_text_ = 0;
  std::string path_;
  std::vector<Frame> stack_;
  std::vector<std::string> links_;  // of the folder being listed
  std::unique_ptr<char[]> listing_ = std::make_unique_for_overwrite<char[]>(kListingSize);

  bool may_call_help_ = false;
  std::unique_ptr<Walker> helper_;
  pthread_t thread_{};
  pid_t thread_id_ = 0;
};

}  // namespace

Result<std::vector<Finding>> walk(sys::BorrowedFd top, const std::string& top_path,
                                  const std::vector<std::string>& skipped, uint64_t most_entries) {
  Team team{top_path, skipped, most_entries};
  return Walker(team).lead(top);
}

}  // namespace cordon::survey
