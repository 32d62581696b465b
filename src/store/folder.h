#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/container_id.h"
#include "report/run_record.h"
#include "store/state.h"
#include "sys/fd.h"

namespace cordon::store {

// One container's folder under --root, which other runtimes may share.
// The run record is made first and removed last, so a folder is Cordon's when it holds that file or nothing.
class Folder {
 public:
  // Makes the folder, locked, with an empty run record. Fails with EEXIST, and changes nothing, when the id is taken.
  static Result<Folder> claim(const std::string& root, const ContainerId& id);
  // Nothing when there is no such folder, or it is not Cordon's.
  static Result<std::optional<Folder>> find(const std::string& root, const ContainerId& id);

  // Waits for the lock. False when the container was deleted meanwhile: its id may now name another.
  Result<bool> lock();
  void unlock();
  [[nodiscard]] bool is_locked_by_another() const;

  [[nodiscard]] Result<> write_state(const State& state) const;
  // Nothing when a `create` has not come that far, or a `delete` has.
  [[nodiscard]] Result<std::optional<State>> read_state() const;
  // It can still be read once the folder has been removed.
  [[nodiscard]] Result<report::RunRecord> read_record() const;
  // The copies of the cgroup's counters that the record holds.
  [[nodiscard]] std::vector<std::string> read_totals() const;
  [[nodiscard]] Result<sys::Fd> open_record_to_write() const;

  [[nodiscard]] Result<> write_memory_notice(std::string notice) const;
  Result<> write_timekeeper(ProcessId process) const;

  // Call it with the lock held.
  Result<> remove();

  // Gives up the descriptors, after which nothing else may be called.
  void close() {
    folder_.reset();
    record_.reset();
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] sys::BorrowedFd fd() const { return folder_; }
  [[nodiscard]] sys::BorrowedFd record_fd() const { return record_; }

 private:
  Folder(std::string path, sys::Fd folder) : path_(std::move(path)), folder_(std::move(folder)) {}
  Result<> make_record();
  Result<bool> open_record();

  std::string path_;
  sys::Fd folder_;
  sys::Fd record_;
  bool locked_ = false;
};

// Every name under `root` that could be a container's, sorted.
Result<std::vector<ContainerId>> list_ids(const std::string& root);

Failure already_exists(const ContainerId& id);

}  // namespace cordon::store
