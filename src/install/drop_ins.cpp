// Podman and CRI-O merge a folder of files into their settings, so Cordon has a file of its own.

#include <algorithm>

#include "base/path.h"
#include "base/text.h"
#include "install/engines.h"
#include "install/json_text.h"
#include "install/toml_block.h"
#include "sys/file.h"

namespace cordon::install {
namespace {

using toml::operator/;

toml::Key podman_entry() { return {"engine", "runtimes", "cordon"}; }
toml::Key crio_entry() { return {"crio", "runtime", "runtimes", "cordon"}; }

bool is_drop_in(std::string_view file) { return path::parent(file).ends_with(".d"); }

// NAME.conf, then the files in NAME.conf.d, in the order that the engine reads them.
std::vector<std::string> files_read_with(const std::string& file) {
  if (!is_drop_in(file)) return {file};
  const std::string folder(path::parent(file));
  std::vector<std::string> files;
  if (const Result<sys::Fd> opened = sys::open(folder, O_PATH)) files = sys::list_folder(*opened).value_or(files);
  std::erase_if(files, [](const std::string& name) { return !name.ends_with(".conf"); });
  std::ranges::sort(files);
  for (std::string& name : files) name = path::join(folder, name);
  files.insert(files.begin(), folder.substr(0, folder.size() - 2));
  return files;
}

struct Setting {
  std::string file;
  std::string value;
};

// The one that the engine ends up with.
Result<Setting> last_setting(const std::string& file, const toml::Key& key) {
  Setting last;
  for (const std::string& each : files_read_with(file)) {
    TRY_ASSIGN(const TomlFile read, TomlFile::read(each));
    if (read.settings.has(key)) last = {each, read.settings.text(key)};
  }
  return last;
}

Result<Change> edit_drop_in(const std::string& path, const Block& block, const toml::Key& default_runtime) {
  TRY_ASSIGN(const TomlFile file, TomlFile::read(path));
  TRY_ASSIGN(Content after, in_context(quote(path), put_block(file, block)));
  TRY_ASSIGN(const Setting chosen, last_setting(path, default_runtime));
  if (block.text.empty() && after != file.content && chosen.value == "cordon") {
    return fail("{}: {}: the engine would not start without cordon; change this first", quote(chosen.file),
                toml::spell(default_runtime));
  }
  TRY_ASSIGN(const Setting winner, last_setting(path, block.program));
  const bool read_later = path::parent(winner.file) == path::parent(path) && winner.file > path;
  if (read_later || (block.text.empty() && !winner.file.empty() && winner.file != path)) {
    return fail("{}: {} was not written by cordon install; remove it by hand", quote(winner.file),
                toml::spell(block.entry));
  }
  const std::string_view folder = path::parent(path);
  return Change{path, file.content, std::move(after), std::string(is_drop_in(path) ? path::parent(folder) : folder)};
}

}  // namespace

// runtime_supports_json is left alone: Podman 4.3 can only replace that list, and without it shows the same errors.
Result<Change> edit_podman(const std::string& file, const std::string& runtime) {
  Block block{.entry = podman_entry(), .program = podman_entry()};
  if (!runtime.empty()) block.text = cordon::format("[engine.runtimes]\ncordon = [{}]\n", string_literal(runtime));
  return edit_drop_in(file, block, {"engine", "runtime"});
}

Result<Change> edit_crio(const std::string& file, const std::string& runtime) {
  Block block{.entry = crio_entry(), .program = crio_entry() / "runtime_path"};
  if (!runtime.empty()) {
    block.text = cordon::format("[{}]\nruntime_path = {}\nruntime_type = \"oci\"\nruntime_root = \"/run/cordon\"\n",
                                toml::spell(block.entry), string_literal(runtime));
  }
  return edit_drop_in(file, block, {"crio", "runtime", "default_runtime"});
}

Result<std::string> look_up_podman(const std::string& file) {
  TRY_ASSIGN(const Setting found, last_setting(file, podman_entry()));
  return found.value;
}

Result<std::string> look_up_crio(const std::string& file) {
  TRY_ASSIGN(const Setting found, last_setting(file, crio_entry() / "runtime_path"));
  return found.value;
}

}  // namespace cordon::install
