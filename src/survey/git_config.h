#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Git's text files, read as git reads them. Nothing here touches a file system.
namespace cordon::survey {

// The settings of one config file that name a path. Each holds every value given, whatever its condition.
struct GitSettings {
  std::vector<std::string> includes;
  std::vector<std::string> hook_folders;
  std::vector<std::string> programs;
  std::vector<std::string> work_trees;
  bool uses_sha256 = false;
};

// A line that git would reject is passed over, as the user will mend it and the rest then counts.
GitSettings parse_git_config(std::string_view text);

// The path in a .git file.
std::optional<std::string> parse_gitfile(std::string_view text);

// The path in a commondir file.
std::string parse_path_file(std::string_view text);

std::vector<std::string> parse_alternates(std::string_view text);

// Whether git would take a folder whose HEAD starts so for one of its own.
bool is_git_head(std::string_view text);

}  // namespace cordon::survey
