#include "store/folder.h"

#include <sys/file.h>

#include <algorithm>
#include <array>
#include <cstddef>

#include "base/path.h"
#include "base/text.h"
#include "sys/file.h"

namespace cordon::store {
namespace {

constexpr const char* kRecordFile = "cordon.record";
constexpr const char* kStateFile = "state.json";
constexpr ssize_t kShortestRecord = offsetof(report::RunRecord, killed_at);
constexpr Bytes kLargestState = mebibytes(128);  // a whole config of annotations, each byte escaped

Result<sys::Fd> open_folder(const std::string& path) { return sys::open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW); }

Result<> take_lock(sys::BorrowedFd folder) {
  return sys::check(sys::retry_interrupted([&] { return ::flock(folder.get(), LOCK_EX); }), "lock the state folder");
}

Result<> make_new_folder(const std::string& root, const std::string& path) {
  if (::mkdir(path.c_str(), 0700) == 0) return {};
  if (errno == ENOENT) {
    TRY(sys::make_folders(root, 0700));
    if (::mkdir(path.c_str(), 0700) == 0) return {};
  }
  const int code = errno;
  return fail_with(code, "make the state folder {}", quote(path));
}

Result<> remove_file(sys::BorrowedFd folder, const char* name) {
  if (::unlinkat(folder.get(), name, 0) == 0 || errno == ENOENT) return {};
  return fail_errno("remove {} from the state folder", name);
}

}  // namespace

Failure already_exists(const ContainerId& id) {
  return Failure(Error{"container with given ID already exists: " + id.text(), EEXIST});
}

Result<Folder> Folder::claim(const std::string& root, const ContainerId& id) {
  std::string path = path::join(root, id.text());
  auto made = make_new_folder(root, path);
  if (failed_with(made, EEXIST)) return already_exists(id);
  TRY(std::move(made));

  // Until we hold the lock, a `delete` may take the empty folder and another `create` may put its own there.
  Folder folder(std::move(path), {});
  auto claimed = folder.make_record();
  if (claimed) return folder;
  if (failed_with(claimed, EEXIST)) return already_exists(id);
  if (failed_with(claimed, ENOENT)) return fail("container {} was deleted while it was being created", id.text());
  if (folder.record_) ::unlinkat(folder.folder_.get(), kRecordFile, 0);
  ::rmdir(folder.path_.c_str());
  return forward_failure(claimed.error());
}

Result<> Folder::make_record() {
  TRY_ASSIGN(folder_, open_folder(path_));
  TRY(take_lock(folder_));
  locked_ = true;
  TRY_ASSIGN(record_, sys::open_at(folder_, kRecordFile, O_RDWR | O_CREAT | O_EXCL, 0600));
  const report::RunRecord empty;
  return in_context("make the run record",
                    sys::write_all(record_, {reinterpret_cast<const char*>(&empty), sizeof empty}));
}

Result<bool> Folder::open_record() {
  auto record = sys::open_at(folder_, kRecordFile, O_RDONLY | O_NOFOLLOW);
  if (failed_with(record, ENOENT)) return false;
  TRY_ASSIGN(record_, std::move(record));
  return true;
}

Result<std::optional<Folder>> Folder::find(const std::string& root, const ContainerId& id) {
  std::string path = path::join(root, id.text());
  auto opened = open_folder(path);
  if (failed_with(opened, ENOENT) || failed_with(opened, ENOTDIR) || failed_with(opened, ELOOP)) return std::nullopt;
  TRY_ASSIGN(sys::Fd fd, std::move(opened));
  Folder folder(std::move(path), std::move(fd));
  TRY_ASSIGN(const bool has_record, folder.open_record());
  if (has_record) return folder;

  auto listed = sys::list_folder(folder.folder_);
  if (failed_with(listed, ENOENT)) return std::nullopt;
  TRY_ASSIGN(const auto names, std::move(listed));
  TRY_ASSIGN(const bool has_record_now, folder.open_record());
  if (has_record_now || names.empty()) return folder;
  return std::nullopt;
}

Result<bool> Folder::lock() {
  if (locked_) return true;
  TRY(take_lock(folder_));
  locked_ = true;
  TRY_ASSIGN(const sys::Status held, sys::status_of(folder_));
  sys::Status named{};
  if (::lstat(path_.c_str(), &named) < 0) {
    if (errno == ENOENT) return false;
    return fail_errno("inspect the state folder");
  }
  if (sys::inode_of(named) != sys::inode_of(held)) return false;
  if (!record_) TRY(open_record());
  return true;
}

void Folder::unlock() {
  if (std::exchange(locked_, false)) ::flock(folder_.get(), LOCK_UN);
}

bool Folder::is_locked_by_another() const {
  if (locked_) return false;
  if (::flock(folder_.get(), LOCK_SH | LOCK_NB) < 0) return true;
  ::flock(folder_.get(), LOCK_UN);
  return false;
}

Result<> Folder::write_state(const State& state) const {
  const std::string text = encode_state(state);
  // No verb could read it back, not even `delete`.
  if (text.size() > kLargestState.count) {
    return fail("store the container's state: it is larger than {}; shorten the config", kLargestState.text());
  }
  return in_context("store the container's state", sys::replace_file(folder_, kStateFile, text, 0600));
}

Result<std::optional<State>> Folder::read_state() const {
  auto file = sys::read_file(folder_, kStateFile, kLargestState);
  if (failed_with(file, ENOENT)) return std::nullopt;
  TRY_ASSIGN(const std::string text, std::move(file));
  auto state = decode_state(text);
  if (!state) return prefixed("read " + quote(path::join(path_, kStateFile)), std::move(state.error()));
  return std::move(*state);
}

Result<report::RunRecord> Folder::read_record() const {
  report::RunRecord record;
  if (!record_) return record;
  const ssize_t size = ::pread(record_.get(), &record, sizeof record, 0);
  TRY(sys::check(size, "read the run record"));
  if (size == 0) return record;  // `create` has made the file and no more
  if (size < kShortestRecord || record.version == 0)
    return fail("read the run record in {}: it is damaged", quote(path_));
  return record;
}

std::vector<std::string> Folder::read_totals() const {
  std::vector<std::string> totals;
  std::array<char, report::kTotalSize> slot{};
  while (totals.size() < report::kMostTotals) {
    const auto offset = static_cast<off_t>(report::kTotalsOffset + totals.size() * slot.size());
    if (::pread(record_.get(), slot.data(), slot.size(), offset) != std::ssize(slot)) break;
    std::string_view text(slot.data(), slot.size());
    totals.emplace_back(trim(take_until(text, '\0')));
  }
  return totals;
}

Result<sys::Fd> Folder::open_record_to_write() const {
  return sys::open_at(folder_, kRecordFile, O_WRONLY | O_NOFOLLOW);
}

Result<> Folder::write_memory_notice(std::string notice) const {
  TRY_ASSIGN(const sys::Fd record, open_record_to_write());
  notice.resize(report::kMemoryNoticeSize);
  return sys::check(::pwrite(record.get(), notice.data(), notice.size(), report::kMemoryNoticeOffset),
                    "tell the guardian the new limit");
}

Result<> Folder::write_timekeeper(ProcessId process) const {
  TRY_ASSIGN(const sys::Fd record, open_record_to_write());
  return sys::check(::pwrite(record.get(), &process, sizeof process, offsetof(report::RunRecord, timekeeper)),
                    "store the timekeeper's pid");
}

Result<> Folder::remove() {
  TRY_ASSIGN(const auto names, sys::list_folder(folder_));
  for (const std::string& name : names) {
    if (name != kRecordFile) TRY(remove_file(folder_, name.c_str()));
  }
  TRY(remove_file(folder_, kRecordFile));
  return sys::check(::rmdir(path_.c_str()), "remove the state folder");
}

Result<std::vector<ContainerId>> list_ids(const std::string& root) {
  std::vector<ContainerId> ids;
  auto opened = sys::open(root, O_PATH | O_DIRECTORY);
  if (failed_with(opened, ENOENT)) return ids;
  TRY_ASSIGN(const sys::Fd folder, std::move(opened));
  TRY_ASSIGN(auto names, sys::list_folder(folder));
  std::ranges::sort(names);
  for (const std::string& name : names) {
    if (auto id = ContainerId::parse(name)) ids.push_back(std::move(*id));
  }
  return ids;
}

}  // namespace cordon::store
