#include "cgroup/files.h"

#include <algorithm>

#include "base/path.h"
#include "base/text.h"
#include "sys/absence.h"
#include "sys/file.h"
#include "sys/mount_table.h"

namespace cordon::cgroup {

std::string_view Files::folder_of(std::string_view controller) const {
  for (const Location::Folder& folder : location_.folders) {
    if (folder.controllers.empty() || sys::has_option(folder.controllers, controller)) return folder.path;
  }
  return {};
}

Result<sys::Fd> Files::open(std::string_view name, int flags) const {
  const std::string_view controller = name.substr(0, name.find('.'));
  const std::string_view folder = folder_of(controller);
  if (folder.empty()) return fail_with(ENOENT, "use the {} cgroup controller", controller);
  return sys::open(path::join(folder, name), flags);
}

Result<std::string> Files::read(std::string_view name) const {
  TRY_ASSIGN(const sys::Fd file, open(name, O_RDONLY));
  TRY_ASSIGN(const std::string text, in_context(name, sys::read_all(file, mebibytes(1))));
  return std::string(trim(text));
}

Result<> Files::write(std::string_view name, std::string_view value) const {
  TRY_ASSIGN(const sys::Fd file, open(name, O_WRONLY));
  if (::write(file.get(), value.data(), value.size()) >= 0) return {};
  const int code = errno;
  return fail_with(code, "set the cgroup's {} to {}", name, quote(value));
}

Result<std::string> read_line(const std::string& path) {
  TRY_ASSIGN(const std::string text, sys::read_file(sys::kCwd, path));
  return text.substr(0, text.find('\n'));
}

Result<bool> is_vacant(const std::string& folder) {
  constexpr nlink_t kLinksWithNoChild = 2;
  TRY_ASSIGN(const auto status, sys::find_entry(folder));
  if (!status) return true;
  auto members = sys::read_file(sys::kCwd, folder + "/cgroup.procs", Bytes{0});
  if (failed_with(members, EFBIG)) return false;
  if (!members && !is_gone(members)) return forward_failure(members.error());
  return status->st_nlink <= kLinksWithNoChild;
}

std::optional<uint64_t> find_counter(std::string_view text, std::string_view key) {
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    if (take_until(line, ' ') == key) return parse_integer<uint64_t>(line);
  }
  return std::nullopt;
}

Result<> enable_controllers(const std::string& folder, std::string_view controllers) {
  const std::string control = folder + "/cgroup.subtree_control";
  TRY_ASSIGN(const std::string line, read_line(control));
  const std::vector<std::string_view> enabled = split(line, ' ');
  std::string request;
  for (const std::string_view controller : split(controllers, ' ')) {
    if (std::ranges::count(enabled, controller) == 0) request += cordon::format("+{} ", controller);
  }
  if (request.empty()) return {};
  auto written = sys::write_file(sys::kCwd, control, request);
  if (failed_with(written, ENOENT) && folder.size() > kMountPoint.size()) {
    TRY(enable_controllers(std::string(path::parent(folder)), controllers));
    written = sys::write_file(sys::kCwd, control, request);
  }
  if (written) return {};
  return fail("enable the cgroup controllers \"{}\" in {}: {}; {}", controllers, quote(folder),
              describe_errno(written.error().code),
              failed_with(written, EBUSY) ? "it holds processes, so choose a parent cgroup that has none"
                                          : "enable them in the kernel, or have them delegated");
}

}  // namespace cordon::cgroup
