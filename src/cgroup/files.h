#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cgroup/cgroup.h"

// A cgroup's files, whichever hierarchy each is in.
namespace cordon::cgroup {

inline constexpr std::string_view kMountPoint = "/sys/fs/cgroup";

class Files {
 public:
  explicit Files(const Location& location) : location_(location) {}

  [[nodiscard]] bool is_v2() const {
    return location_.folders.empty() || location_.folders.front().controllers.empty();
  }

  // Empty when no hierarchy has that controller.
  [[nodiscard]] std::string_view folder_of(std::string_view controller) const;

  // A name starts with its controller, as in "memory.max".
  [[nodiscard]] Result<sys::Fd> open(std::string_view name, int flags) const;
  [[nodiscard]] Result<std::string> read(std::string_view name) const;
  [[nodiscard]] Result<> write(std::string_view name, std::string_view value) const;
  [[nodiscard]] Result<> write(std::string_view name, uint64_t value) const {
    return write(name, std::to_string(value));
  }

 private:
  const Location& location_;
};

// The first line of a small file of the kernel's.
Result<std::string> read_line(const std::string& path);

// The number after `key` in lines of "key number".
std::optional<uint64_t> find_counter(std::string_view text, std::string_view key);

// It has no process and no child, or does not exist.
Result<bool> is_vacant(const std::string& folder);

// A cgroup that was removed gives either error.
template <class T>
bool is_gone(const Result<T>& result) {
  return failed_with(result, ENOENT) || failed_with(result, ENODEV);
}

// Makes a v2 controller available to the children of `folder`, by way of its ancestors if need be.
Result<> enable_controllers(const std::string& folder, std::string_view controllers);

}  // namespace cordon::cgroup
