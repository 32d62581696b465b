#pragma once

#include <span>
#include <string>
#include <string_view>

#include "install/change.h"

// Registers the runtime with an engine, under the name "cordon".
namespace cordon::install {

// Works out the change to `file`, or to a file that it imports, and writes nothing. An empty `runtime` unregisters.
using Edit = Result<Change>(const std::string& file, const std::string& runtime);

// The path that is registered, or "".
using Lookup = Result<std::string>(const std::string& file);

Edit edit_docker, edit_podman, edit_containerd, edit_crio;
Lookup look_up_docker, look_up_podman, look_up_containerd, look_up_crio;

struct Place {
  std::string_view file;    // for a user, relative to the settings folder; "" if the engine has no such mode
  std::string_view reload;  // the command that makes the engine read it; "" if none is needed
};

struct Engine {
  std::string_view name;
  Place system;
  Place rootless;
  std::string_view example;  // of using the runtime
  Edit* edit;
  Lookup* look_up;
};

std::span<const Engine> engines();

// The absolute path of the engine's `rootless.file`, for the calling user.
Result<std::string> rootless_file(const Engine& engine);

// Whether `runtime`, an absolute path, is a program that a settings file can name.
Result<> check_runtime(const std::string& runtime);

// An engine runs the runtime as root, so whoever can replace it is root.
Result<> check_only_root_can_replace(const std::string& runtime);

}  // namespace cordon::install
