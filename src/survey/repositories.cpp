#include "survey/repositories.h"

#include <algorithm>
#include <array>

#include "base/path.h"
#include "base/text.h"
#include "survey/git_index.h"
#include "sys/absence.h"
#include "sys/mount.h"

namespace cordon::survey {
namespace {

constexpr Bytes kLargestTextFile = mebibytes(4);
constexpr int kDeepestInclude = 10;   // as in git
constexpr int kDeepestAlternate = 6;  // as in git
constexpr size_t kBytesPerStep = 1024;
constexpr size_t kStepsPerSetting = 8;

bool is_hook_name(std::string_view name) {
  constexpr std::string_view kStarts =
      "applypatch-msg commit-msg fsmonitor-watchman p4- post- pre- prepare-commit-msg proc-receive push-to-checkout "
      "reference-transaction sendemail-validate update";
  return std::ranges::any_of(split(kStarts, ' '), [&](std::string_view start) {
    return start.ends_with('-') ? name.starts_with(start) : name == start;
  });
}

void append(std::vector<std::string>& values, const std::vector<std::string>& more) {
  values.insert(values.end(), more.begin(), more.end());
}

}  // namespace

Result<Route> Repositories::follow(const std::string& path, std::string_view owner, bool is_named) {
  TRY_ASSIGN(Route route, tracer_.trace(path));
  TRY(windows_.guard_way(route));
  if (!route.end.fd) {
    if (is_named || !route.links.empty()) windows_.note_missing(route.end.path);
  } else if (!path::within(owner, route.end.path)) {
    TRY(windows_.guard_all_of(route.end.path));
  }
  return route;
}

// No descriptor where there is nothing that git would read.
Result<sys::Fd> Repositories::open_for_reading(const Route& route) {
  if (!route.is_file()) return sys::Fd();
  const bool is_shown = windows_.show(route.end.path);
  if (!is_shown) {
    // Reading one of the kernel's files can change the host.
    TRY_ASSIGN(const uint64_t type, sys::file_system_type(route.end.fd));
    if (harden::is_kernel_file_system(type)) return sys::Fd();
  }
  auto file = sys::open(sys::proc_path(route.end.fd), O_RDONLY | O_NONBLOCK);
  if (file) return file;
  if (!is_shown) return sys::if_unusable(std::move(file));
  return fail_with(file.error().code, "read {}", quote(route.end.path));
}

Result<std::string> Repositories::read(const Route& route) {
  TRY_ASSIGN(const sys::Fd file, open_for_reading(route));
  if (!file) return "";
  const std::string name = windows_.show(route.end.path) ? quote(route.end.path) : "a file that it names";
  TRY_ASSIGN(std::string text, in_context("read " + name, sys::read_all(file, kLargestTextFile)));
  TRY(tracer_.spend(text.size() * 8 / kBytesPerStep));
  return text;
}

Result<std::string> Repositories::read(const std::string& path, std::string_view owner) {
  TRY_ASSIGN(const Route route, follow(path, owner));
  return read(route);
}

Result<bool> Repositories::is_git_folder(const std::string& path) {
  TRY_ASSIGN(const Route head, tracer_.trace(path + "/HEAD"));
  if (!head.end.fd && head.links.empty()) return false;
  TRY_ASSIGN(const Route common, tracer_.trace(path + "/commondir"));
  if (!common.end.fd) {
    TRY_ASSIGN(const Route objects, tracer_.trace(path + "/objects"));
    TRY_ASSIGN(const Route refs, tracer_.trace(path + "/refs"));
    if (!objects.end.fd || !refs.end.fd) return false;
  }
  if (!head.links.empty()) return true;
  // One that cannot be read counts, since the workload may be able to mend that.
  const auto text = read(head);
  return !text || is_git_head(*text);
}

Result<std::optional<std::string>> Repositories::locate(const Repository& repository, std::string_view base,
                                                        const std::string& value) {
  TRY(tracer_.spend(1 + value.size() / kBytesPerStep));
  if (value.starts_with("%(prefix)/")) return std::nullopt;  // git's own installation
  if (!value.starts_with('~')) return path::join(base, value);
  if (!passwd_) {
    TRY_ASSIGN(passwd_, sys::if_absent(sys::read_file(sys::kCwd, "/etc/passwd", mebibytes(16))));
  }
  TRY(tracer_.spend(passwd_->size() * 8 / kBytesPerStep));
  return expand_home(value, repository.owner, *passwd_);
}

Result<> Repositories::add_dot_git(const std::string& path) {
  const std::string work_tree(path::parent(path));
  TRY(windows_.guard(path));
  TRY_ASSIGN(Route route, tracer_.trace(path));
  if (route.is_file()) {
    TRY_ASSIGN(const std::string text, read(path, work_tree));
    const auto target = parse_gitfile(text);
    if (!target) return {};
    TRY_ASSIGN(route, tracer_.trace(path::join(work_tree, *target)));
  }
  TRY(windows_.guard_way(route));
  if (route.end.path != path) {
    TRY_ASSIGN(const bool is_real, is_git_folder(route.end.path));
    if (!is_real) windows_.note_missing(route.end.path);
    if (!is_real) return {};
  }
  return route.is_folder() ? examine(route.end, work_tree) : Result<>();
}

Result<bool> Repositories::add_git_folder(const std::string& path) {
  if (path::name(path) == ".git") return true;  // which add_dot_git takes, with its work tree
  TRY_ASSIGN(const bool is_real, is_git_folder(path));
  if (!is_real) return false;
  TRY_ASSIGN(const Route route, tracer_.trace(path));
  TRY(examine(route.end, path));
  return true;
}

Result<> Repositories::add_link(const std::string& path, const std::string& owner) {
  TRY(follow(path, owner));
  return {};
}

Result<> Repositories::add_ancestors(const Window& window) {
  bool is_in_work_tree = false;  // which may itself lie in a bare repository's folder
  for (std::string folder = window.host_path; !folder.empty(); folder = folder == "/" ? "" : path::parent(folder)) {
    bool is_git = path::name(folder) == ".git";
    TRY_ASSIGN(const bool has_head, sys::exists(path::join(folder, "HEAD")));
    if (!is_git && has_head) {
      TRY_ASSIGN(is_git, add_git_folder(folder));
    }
    if (is_git && !is_in_work_tree) TRY(Windows::guard_whole(window));
    const std::string dot_git = path::join(folder, ".git");
    TRY_ASSIGN(const bool has_dot_git, sys::exists(dot_git));
    if (has_dot_git) {
      is_in_work_tree = true;
      TRY(add_dot_git(dot_git));
    }
  }
  return {};
}

Result<> Repositories::examine(const HostFile& git_folder, const std::string& work_tree) {
  if (!examined_.emplace(git_folder.path, work_tree).second) return {};
  Repository repository{git_folder.path, work_tree, git_folder.status.st_uid};
  TRY(windows_.guard(git_folder.path));

  std::string common = git_folder.path;
  TRY_ASSIGN(const std::string pointer, read(git_folder.path + "/commondir", work_tree));
  if (!pointer.empty()) {
    TRY_ASSIGN(const Route route, tracer_.trace(path::join(common, parse_path_file(pointer))));
    TRY(windows_.guard_way(route));
    common = route.end.path;
    if (!route.is_folder()) windows_.note_missing(common);
    if (route.is_folder() && !path::within(work_tree, common)) TRY(windows_.guard(common));
  }

  TRY(add_config(repository, common + "/config", !windows_.show(common), 0));
  TRY(add_config(repository, git_folder.path + "/config.worktree", !windows_.show(git_folder.path), 0));
  TRY(add_hooks(repository, common + "/hooks", false));
  TRY(add_object_store(repository, common + "/objects", 0));

  std::set<std::string> work_trees{work_tree};
  for (const std::string& named : repository.settings.work_trees) {
    TRY_ASSIGN(const Route route, tracer_.trace(path::join(git_folder.path, named)));
    if (route.is_folder()) work_trees.insert(route.end.path);
  }
  for (const std::string& tree : work_trees) {
    repository.work_tree = tree;
    for (const std::string& value : repository.settings.hook_folders) {
      TRY_ASSIGN(const auto path, locate(repository, tree, value));
      if (path) TRY(add_hooks(repository, *path, true));
    }
    for (const std::string& value : repository.settings.programs) {
      TRY_ASSIGN(const auto path, locate(repository, tree, value));
      if (path) TRY(follow(*path, tree));
    }
    if (tree != git_folder.path) TRY(add_submodules(repository));
  }
  return {};
}

Result<> Repositories::add_config(Repository& repository, const std::string& path, bool may_leave_mounts, int depth) {
  TRY_ASSIGN(const Route route, follow(path, repository.work_tree, depth > 0));
  const bool is_shown = windows_.show(route.end.path);
  if (!route.is_file() || (!is_shown && !may_leave_mounts)) return {};
  if (!repository.config_files.insert(sys::inode_of(route.end.status)).second) return {};
  TRY_ASSIGN(const std::string text, read(route));
  const GitSettings settings = parse_git_config(text);
  // Paid for before they are kept, as includes can add millions.
  TRY(tracer_.spend(kStepsPerSetting *
                    (settings.hook_folders.size() + settings.programs.size() + settings.work_trees.size())));
  append(repository.settings.hook_folders, settings.hook_folders);
  append(repository.settings.programs, settings.programs);
  append(repository.settings.work_trees, settings.work_trees);
  repository.settings.uses_sha256 |= settings.uses_sha256;
  if (depth == kDeepestInclude) return {};
  for (const std::string& value : settings.includes) {
    // From the folder that git found the file in, which for a link is the link's.
    TRY_ASSIGN(const auto included, locate(repository, path::parent(path), value));
    if (included) TRY(add_config(repository, *included, !is_shown, depth + 1));
  }
  return {};
}

Result<> Repositories::add_hooks(const Repository& repository, const std::string& path, bool is_named) {
  // Husky's hooks in "_" do nothing but run their namesakes in the folder above.
  if (const std::string cleaned = path::clean(path); path::name(cleaned) == "_") {
    TRY(add_hooks(repository, std::string(path::parent(cleaned)), false));
  }
  TRY_ASSIGN(const Route route, follow(path, repository.work_tree, is_named));
  if (!route.is_folder()) return {};
  auto names = sys::list_folder(route.end.fd);
  if (!windows_.show(route.end.path)) {
    TRY_ASSIGN(names, sys::if_unusable(std::move(names)));
  }
  if (!names) return prefixed(quote(route.end.path), names.error());
  TRY(tracer_.spend(names->size()));
  for (const std::string& name : *names) {
    if (name.ends_with(".sample") || !is_hook_name(name)) continue;
    TRY(follow(path::join(route.end.path, name), repository.work_tree));
  }
  return {};
}

Result<> Repositories::add_object_store(const Repository& repository, const std::string& path, int depth) {
  TRY_ASSIGN(const Route store, follow(path, repository.work_tree, depth > 0));
  if (!store.is_folder() || depth == kDeepestAlternate || !object_stores_.emplace(store.end.path, depth).second)
    return {};
  TRY_ASSIGN(const std::string text, read(store.end.path + "/info/alternates", repository.work_tree));
  for (const std::string& alternate : parse_alternates(text)) {
    TRY(add_object_store(repository, path::join(store.end.path, alternate), depth + 1));
  }
  return {};
}

// Only the index knows of a submodule that is not checked out, and .gitmodules is the workload's to edit.
Result<> Repositories::add_submodules(const Repository& repository) {
  TRY_ASSIGN(const Route folder, tracer_.trace(repository.git_folder));
  TRY_ASSIGN(const auto names, sys::if_unusable(sys::list_folder(folder.end.fd), {"index"}));
  TRY(tracer_.spend(names.size()));
  for (const std::string& name : names) {
    if (name != "index" && !name.starts_with("sharedindex.")) continue;
    TRY(add_gitlinks(repository, path::join(repository.git_folder, name)));
  }
  return {};
}

Result<> Repositories::add_gitlinks(const Repository& repository, const std::string& index) {
  TRY_ASSIGN(const Route route, follow(index, repository.work_tree));
  TRY_ASSIGN(const sys::Fd file, open_for_reading(route));
  // Paid for in advance, so that a huge one is refused unread. It may still grow.
  const off_t expected = file ? route.end.status.st_size : 0;
  TRY(tracer_.spend(expected / kBytesPerStep));
  off_t unpaid = -expected;
  GitlinkReader reader(repository.settings.uses_sha256);
  std::array<char, 32 * 1024> piece;
  while (file && !reader.is_done()) {
    const ssize_t size = sys::retry_interrupted([&] { return ::read(file.get(), piece.data(), piece.size()); });
    TRY(sys::check(size, "read its index"));
    if (size == 0) break;
    unpaid += size;
    if (unpaid > 0) TRY(tracer_.spend(std::exchange(unpaid, 0) / kBytesPerStep));
    TRY(in_context("read its index", reader.feed({piece.data(), static_cast<size_t>(size)})));
  }
  for (const std::string& gitlink : reader.gitlinks()) {
    const std::string path = path::join(repository.work_tree, gitlink);
    if (gitlink.starts_with('/') || path != path::clean(path)) continue;
    TRY_ASSIGN(const Route dot_git, tracer_.trace(path + "/.git"));
    if (dot_git.end.fd) continue;
    TRY_ASSIGN(const Route folder, tracer_.trace(path));
    // Git does not enter a submodule through a link.
    if (folder.is_folder() && folder.links.empty()) {
      TRY(windows_.guard(path));
    } else {
      windows_.note_missing(path);
    }
  }
  return {};
}

}  // namespace cordon::survey
