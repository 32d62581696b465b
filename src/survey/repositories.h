#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "survey/git_config.h"
#include "survey/host_path.h"
#include "survey/windows.h"

namespace cordon::survey {

// Follows a repository's metadata as the host's git would, and guards what it reaches in the mounts. Paths are the
// host's. Outside the mounts it reads only a git directory's own files and what those include, and reports nothing.
class Repositories {
 public:
  Repositories(Windows& windows, Tracer tracer) : windows_(windows), tracer_(std::move(tracer)) {}

  Result<> add_dot_git(const std::string& path);

  // Gives whether the folder is a git directory after all.
  Result<bool> add_git_folder(const std::string& path);

  // `owner` is the work tree or bare repository around the link.
  Result<> add_link(const std::string& path, const std::string& owner);

  // The repositories that the window lies in.
  Result<> add_ancestors(const Window& window);

 private:
  struct Repository {
    std::string git_folder;
    std::string work_tree;  // the git directory again, when it is bare
    uint32_t owner = 0;
    GitSettings settings;  // of all its config files
    std::set<InodeId> config_files;
  };

  Result<> examine(const HostFile& git_folder, const std::string& work_tree);
  Result<> add_config(Repository& repository, const std::string& path, bool may_leave_mounts, int depth);
  Result<> add_hooks(const Repository& repository, const std::string& path, bool is_named);
  Result<> add_object_store(const Repository& repository, const std::string& path, int depth);
  Result<> add_submodules(const Repository& repository);
  Result<> add_gitlinks(const Repository& repository, const std::string& index);

  // Guards the way and the end, unless the end holds `owner`, which would freeze the very work tree.
  Result<Route> follow(const std::string& path, std::string_view owner, bool is_named = false);
  Result<bool> is_git_folder(const std::string& path);
  Result<sys::Fd> open_for_reading(const Route& route);
  Result<std::string> read(const Route& route);
  Result<std::string> read(const std::string& path, std::string_view owner);
  Result<std::optional<std::string>> locate(const Repository& repository, std::string_view base,
                                            const std::string& value);

  Windows& windows_;
  Tracer tracer_;
  // With the work tree and the depth, so that a planted repository cannot cut short the search of a real one.
  std::set<std::pair<std::string, std::string>> examined_;
  std::set<std::pair<std::string, int>> object_stores_;
  std::optional<std::string> passwd_;
};

}  // namespace cordon::survey
