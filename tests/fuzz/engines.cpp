// The engines' settings, which `cordon install` edits as text.

#include "install/engines.h"

#include <algorithm>

#include "fuzz/targets.h"
#include "install/toml.h"
#include "support/temp_folder.h"

namespace cordon::fuzz {
namespace {

// The edit reads the files that a text imports, so these must lie beside it.
bool imports_from_elsewhere(std::string_view input) {
  const auto settings = install::toml::Settings::parse(input);
  return accepted(settings) && std::ranges::any_of(settings->list({"imports"}), [](const std::string& pattern) {
           return pattern.find('/') != std::string::npos || pattern == "..";
         });
}

void install_and_uninstall(std::string_view input, install::Edit* edit, install::Lookup* look_up) {
  static const test::TempFolder folder;
  const std::string runtime = "/opt/a \"b\"/cordon-runtime";
  const std::string file = folder.path("settings");
  const auto carry_out = [&](const Result<install::Change>& change) {
    if (!accepted(change) || change->path != file) return false;
    folder.write("settings", change->after.value_or(""));
    return true;
  };

  folder.write("settings", input);
  if (!carry_out(edit(file, runtime))) return;
  REQUIRE(look_up(file) == runtime);
  const auto again = edit(file, runtime);
  REQUIRE(again && again->empty());
  if (carry_out(edit(file, ""))) REQUIRE(look_up(file) == "");
}

}  // namespace

void engines(std::string_view input) {
  install_and_uninstall(input, install::edit_docker, install::look_up_docker);
  if (input.starts_with('{')) return;
  install_and_uninstall(input, install::edit_podman, install::look_up_podman);
  install_and_uninstall(input, install::edit_crio, install::look_up_crio);
  if (imports_from_elsewhere(input)) return;
  install_and_uninstall(input, install::edit_containerd, install::look_up_containerd);
}

}  // namespace cordon::fuzz
