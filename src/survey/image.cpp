#include "survey/image.h"

#include "base/path.h"
#include "base/text.h"
#include "harden/source_table.h"
#include "sys/file.h"
#include "sys/mount.h"

namespace cordon::survey {

std::optional<std::string> find_home_in_passwd(std::string_view passwd, uint32_t uid) {
  while (!passwd.empty()) {
    std::string_view line = trim(take_until(passwd, '\n'));
    if (line.starts_with('#')) continue;
    std::array<std::string_view, 6> fields;  // name, password, uid, gid, comment, home
    for (std::string_view& field : fields) field = take_until(line, ':');
    if (parse_integer<uint32_t>(fields[2]) != uid) continue;
    if (fields[5].empty() || fields[5].find('\0') != std::string_view::npos) return std::nullopt;
    return std::string(fields[5]);
  }
  return std::nullopt;
}

std::optional<std::string> read_home_in_passwd(sys::BorrowedFd passwd_path_fd, uint32_t uid) {
  // In a running container the image's link can lead into /proc, where a read by root may consume something.
  const auto type = sys::file_system_type(passwd_path_fd);
  if (!type || harden::is_kernel_file_system(*type)) return std::nullopt;
  return find_home_in_passwd(sys::read_regular_file(passwd_path_fd, mebibytes(8)).value_or(""), uid);
}

std::optional<std::string> resolve_folder(sys::BorrowedFd root, std::string_view root_path, const std::string& path) {
  const auto resolved = sys::open_in_root(root, path, O_PATH | O_DIRECTORY).and_then(sys::path_of);
  if (!resolved || !path::within(*resolved, root_path)) return std::nullopt;
  return path::clean(path::relative_to(*resolved, root_path));
}

}  // namespace cordon::survey
