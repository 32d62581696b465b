#include "survey/image.h"

#include "base/path.h"
#include "base/text.h"
#include "harden/source_table.h"
#include "sys/absence.h"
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

Result<std::optional<std::string>> read_home_in_passwd(sys::BorrowedFd passwd_path_fd, uint32_t uid) {
  // In a running container the image's link can lead into /proc, where a read by root may consume something.
  TRY_ASSIGN(const uint64_t type, sys::file_system_type(passwd_path_fd));
  if (harden::is_kernel_file_system(type)) return std::nullopt;
  TRY_ASSIGN(const std::string passwd, sys::if_unusable(sys::read_regular_file(passwd_path_fd, mebibytes(8))));
  return find_home_in_passwd(passwd, uid);
}

Result<std::optional<std::string>> resolve_folder(sys::BorrowedFd root, std::string_view root_path,
                                                  const std::string& path) {
  TRY_ASSIGN(const std::string resolved,
             sys::if_unusable(sys::open_in_root(root, path, O_PATH | O_DIRECTORY).and_then(sys::path_of)));
  if (resolved.empty() || !path::within(resolved, root_path)) return std::nullopt;
  return path::clean(path::relative_to(resolved, root_path));
}

}  // namespace cordon::survey
