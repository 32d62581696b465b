// Git's files, which a workload may have planted.

#include <algorithm>

#include "base/text.h"
#include "fuzz/targets.h"
#include "survey/git_config.h"
#include "survey/git_index.h"
#include "survey/git_index_builder.h"

namespace cordon::fuzz {
namespace {

using Paths = std::vector<std::string>;

void require_paths(const Paths& paths) {
  for (const std::string& path : paths) REQUIRE(!path.empty() && path.find('\0') == std::string::npos);
}

void config_file(std::string_view input) {
  // No text hides a setting that follows it.
  const auto settings = survey::parse_git_config(cordon::format("{}\n\n[core]\nhooksPath = last\n", input));
  REQUIRE(!settings.hook_folders.empty() && settings.hook_folders.back() == "last");
  for (const Paths& paths : {settings.includes, settings.hook_folders, settings.programs, settings.work_trees}) {
    require_paths(paths);
  }
  require_paths(survey::parse_git_config(input).includes);
}

void pointer_files(std::string_view input) {
  if (const auto target = survey::parse_gitfile(input)) require_paths({*target});
  REQUIRE(survey::parse_path_file(input).find('\0') == std::string::npos);
  require_paths(survey::parse_alternates(input));
  if (survey::is_git_head(input)) REQUIRE(survey::is_git_head(cordon::format("{}\n", input)));
}

Paths gitlinks_in(std::string_view index, bool uses_sha256, size_t piece) {
  survey::GitlinkReader reader(uses_sha256);
  for (size_t at = 0; at < index.size() && !reader.is_done(); at += piece)
    REQUIRE(reader.feed(index.substr(at, piece)));
  return reader.gitlinks();
}

// Where the file is cut into pieces makes no difference.
void index_file(std::string_view input) {
  for (const bool uses_sha256 : {false, true}) {
    REQUIRE(gitlinks_in(input, uses_sha256, input.size()) == gitlinks_in(input, uses_sha256, input.size() % 61 + 1));
  }
}

// The input's lines become the names in an index.
void built_index(std::string_view input) {
  constexpr size_t kLongestName = 127;
  constexpr size_t kMostNames = 16;
  std::vector<test::IndexEntry> entries;
  Paths gitlinks;
  while (!input.empty() && entries.size() < kMostNames) {
    std::string_view line = take_until(input, '\n').substr(0, kLongestName);
    const std::string name(take_until(line, '\0'));
    entries.push_back({name, name.size() % 2 == 1});
    if (entries.back().is_gitlink) gitlinks.push_back(name);
  }
  for (const uint32_t version : {2, 3, 4})
    REQUIRE(gitlinks_in(test::git_index(entries, version), false, 100) == gitlinks);
}

}  // namespace

void git(std::string_view input) {
  for (Target* part : {config_file, pointer_files, index_file, built_index}) part(input);
}

}  // namespace cordon::fuzz
