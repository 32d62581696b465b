#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sys/fd.h"

// The image is untrusted: links stay inside it, reads are bounded, and what is missing is simply absent.
namespace cordon::survey {

std::optional<std::string> find_home_in_passwd(std::string_view passwd, uint32_t uid);
Result<std::optional<std::string>> read_home_in_passwd(sys::BorrowedFd passwd_path_fd, uint32_t uid);

// The path inside the image of the folder that `path` leads to.
Result<std::optional<std::string>> resolve_folder(sys::BorrowedFd root, std::string_view root_path,
                                                  const std::string& path);

}  // namespace cordon::survey
