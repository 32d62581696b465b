// containerd 1.x takes the whole CRI section from the last file that has one, so there a drop-in would discard the
// node's other settings. containerd 2 merges, and only it reads format 3.

#include <glob.h>

#include <algorithm>

#include "base/path.h"
#include "base/text.h"
#include "install/engines.h"
#include "install/json_text.h"
#include "install/toml_block.h"

namespace cordon::install {
namespace {

using toml::operator/;

constexpr std::string_view kVersionLine = "version = 2  # added by `cordon install`\n";
constexpr std::string_view kRuntimeType = "runtime_type = \"io.containerd.runc.v2\"\n";
constexpr size_t kMostFiles = 256;

int version_of(const TomlFile& file) { return parse_integer<int>(file.settings.text({"version"})).value_or(1); }

toml::Key section_of(const TomlFile& file) {
  return {"plugins", version_of(file) >= 3 ? "io.containerd.cri.v1.runtime" : "io.containerd.grpc.v1.cri"};
}

// `keys` count from the CRI section's table "containerd".
toml::Key key_in(const TomlFile& file, const toml::Key& keys) {
  toml::Key key = section_of(file) / "containerd";
  key.insert(key.end(), keys.begin(), keys.end());
  return key;
}

std::vector<std::string> import_patterns(const TomlFile& file) {
  std::vector<std::string> patterns = file.settings.list({"imports"});
  for (std::string& pattern : patterns) pattern = path::clean(path::join(path::parent(file.path), pattern));
  return patterns;
}

std::vector<std::string> expand(const std::string& pattern) {
  if (pattern.find('*') == std::string::npos) return {pattern};
  glob_t found{};
  std::vector<std::string> paths;
  if (::glob(pattern.c_str(), GLOB_PERIOD, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  ::globfree(&found);
  std::erase_if(paths, [](const std::string& each) { return each.ends_with("/.") || each.ends_with("/.."); });
  return paths;
}

// The main file and all that it imports, in the order that containerd reads them.
Result<std::vector<TomlFile>> read_files(const std::string& main) {
  std::vector<std::string> pending{main};
  std::vector<TomlFile> files;
  while (files.size() < pending.size()) {
    TRY_ASSIGN(TomlFile file, TomlFile::read(pending[files.size()]));
    for (const std::string& pattern : import_patterns(file)) {
      for (const std::string& path : expand(pattern)) {
        if (std::ranges::find(pending, path) == pending.end()) pending.push_back(path);
        if (pending.size() > kMostFiles) return fail("{} imports more than {} files", quote(main), kMostFiles);
      }
    }
    files.push_back(std::move(file));
  }
  return files;
}

std::string last_value(std::span<const TomlFile> files, const toml::Key& keys) {
  std::string value;
  for (const TomlFile& file : files) {
    if (file.settings.has(key_in(file, keys))) value = file.settings.text(key_in(file, keys));
  }
  return value;
}

std::string default_runtime(std::span<const TomlFile> files) {
  const std::string name = last_value(files, {"default_runtime_name"});
  return name.empty() ? "runc" : name;
}

Result<> check_usable(const TomlFile& main) {
  for (const std::string& plugin : main.settings.list({"disabled_plugins"})) {
    if (plugin == "cri" || plugin == "io.containerd.grpc.v1.cri" || plugin == "io.containerd.cri.v1.runtime") {
      return fail(
          "disabled_plugins: with {} off, containerd runs no Pods; remove it from the list, "
          "or for Docker run cordon install docker",
          quote(plugin));
    }
  }
  if (version_of(main) >= 2 || main.settings.values().empty()) return {};
  return fail("version: the file is in format 1, which containerd has deprecated; convert it to version = 2");
}

// A file with no settings gets a format that both releases read.
Result<TomlFile> with_version(const TomlFile& file, std::string_view line) {
  if (!file.settings.values().empty()) return file;
  std::string text = file.content.value_or("");
  text.insert(std::min(text.find('#'), text.size()), line);
  TRY_ASSIGN(toml::Settings settings, toml::Settings::parse(text));
  return TomlFile{file.path, std::move(text), std::move(settings)};
}

Result<TomlFile> choose_file(std::span<const TomlFile> files) {
  for (auto file = files.rbegin(); file != files.rend(); ++file) {
    if (file->settings.has(key_in(*file, {"runtimes", "cordon"}))) return *file;
  }
  const TomlFile& main = files.front();
  if (version_of(main) < 3) {
    const auto last = std::find_if(files.rbegin(), files.rend(),
                                   [](const TomlFile& file) { return file.settings.has(section_of(file)); });
    return last == files.rend() ? main : *last;
  }
  for (const std::string& pattern : import_patterns(main)) {
    const std::string_view folder = path::parent(pattern);
    const bool is_folder = path::name(pattern) == "*.toml" && folder.find_first_of("*?[") == std::string_view::npos;
    if (is_folder) return TomlFile::read(path::join(folder, "cordon.toml"));
  }
  return main;
}

std::string cordon_tables(const toml::Key& entry, const std::string& runtime, bool systemd) {
  return cordon::format("[{}]\n{}pod_annotations = [\"dev.cordon.*\"]\n[{}]\nBinaryName = {}\nSystemdCgroup = {}\n",
                        toml::spell(entry), kRuntimeType, toml::spell(entry / "options"), string_literal(runtime),
                        systemd);
}

// containerd 1.x forgets its built-in runc as soon as a file names any runtime.
Result<bool> must_name_runc(const TomlFile& file, std::span<const TomlFile> files, bool registering) {
  if (version_of(file) >= 3 || default_runtime(files) != "runc") return false;
  TRY_ASSIGN(const toml::Settings rest, file.outside_block());
  if (rest.has(key_in(file, {"runtimes", "runc", "runtime_type"}))) return false;
  const toml::Key runc = key_in(file, {"runtimes", "runc"});
  if (file.settings.has(runc / "runtime_type")) return registering || rest.has(key_in(file, {"runtimes"}));
  return registering && !rest.has(key_in(file, {"runtimes"}));
}

Result<Content> edit(const TomlFile& file, std::span<const TomlFile> files, const std::string& runtime) {
  const toml::Key entry = key_in(file, {"runtimes", "cordon"});
  const toml::Key runc = key_in(file, {"runtimes", "runc"});
  if (runtime.empty() && !file.settings.has(entry)) return file.content;
  if (runtime.empty() && default_runtime(files) == "cordon") {
    return fail("default_runtime_name: containerd would run no Pods without cordon; change this first");
  }
  Block block{.entry = entry, .program = entry / "options" / "BinaryName", .spare = runc / "runtime_type"};
  TRY_ASSIGN(const bool name_runc, must_name_runc(file, files, !runtime.empty()));
  if (name_runc) block.text = cordon::format("[{}]\n{}", toml::spell(runc), kRuntimeType);
  if (!runtime.empty()) {
    // The driver must be the kubelet's, which the default runtime's already is.
    const bool systemd = last_value(files, {"runtimes", default_runtime(files), "options", "SystemdCgroup"}) == "true";
    block.text += cordon_tables(entry, runtime, systemd);
  }
  return put_block(file, block);
}

}  // namespace

Result<Change> edit_containerd(const std::string& file, const std::string& runtime) {
  TRY_ASSIGN(const std::vector<TomlFile> files, read_files(file));
  if (!runtime.empty()) TRY(in_context(quote(file), check_usable(files.front())));
  TRY_ASSIGN(const TomlFile chosen, choose_file(files));
  std::string version_line(kVersionLine);
  if (version_of(files.front()) >= 3) version_line.replace(version_line.find('2'), 1, "3");
  TRY_ASSIGN(const TomlFile versioned, runtime.empty() ? chosen : with_version(chosen, version_line));
  TRY_ASSIGN(Content after, in_context(quote(chosen.path), edit(versioned, files, runtime)));
  if (after == version_line) after.reset();
  return Change{chosen.path, chosen.content, std::move(after), std::string(path::parent(file))};
}

Result<std::string> look_up_containerd(const std::string& file) {
  TRY_ASSIGN(const std::vector<TomlFile> files, read_files(file));
  return last_value(files, {"runtimes", "cordon", "options", "BinaryName"});
}

}  // namespace cordon::install
