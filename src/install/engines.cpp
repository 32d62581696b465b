#include "install/engines.h"

#include <cstdlib>

#include "base/path.h"
#include "base/text.h"
#include "json/unicode.h"
#include "sys/file.h"

namespace cordon::install {
namespace {

constexpr std::string_view kPodExample = "runtimeClassName: cordon, after applying the RuntimeClass";

constexpr Engine kEngines[] = {
    {"docker",
     {"/etc/docker/daemon.json", "sudo systemctl reload docker"},
     {"docker/daemon.json", "systemctl --user reload docker"},
     "docker run --runtime=cordon IMAGE",
     edit_docker,
     look_up_docker},
    {"podman",
     {"/etc/containers/containers.conf.d/50-cordon.conf", ""},
     {"containers/containers.conf.d/50-cordon.conf", ""},
     "podman run --runtime=cordon IMAGE",
     edit_podman,
     look_up_podman},
    {"containerd",
     {"/etc/containerd/config.toml", "sudo systemctl restart containerd"},
     {},
     kPodExample,
     edit_containerd,
     look_up_containerd},
    {"crio",
     {"/etc/crio/crio.conf.d/50-cordon.conf", "sudo systemctl restart crio"},
     {},
     kPodExample,
     edit_crio,
     look_up_crio},
};

std::string absolute_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value == '/' ? value : "";
}

}  // namespace

std::span<const Engine> engines() { return kEngines; }

Result<std::string> rootless_file(const Engine& engine) {
  if (const std::string folder = absolute_variable("XDG_CONFIG_HOME"); !folder.empty()) {
    return path::join(folder, engine.rootless.file);
  }
  const std::string home = absolute_variable("HOME");
  if (home.empty()) return fail("find your settings folder: HOME is not set; set it, or give --config");
  return path::join(path::join(home, ".config"), engine.rootless.file);
}

Result<> check_runtime(const std::string& runtime) {
  if (!json::is_utf8(runtime) || printable(runtime).size() != runtime.size()) {
    return fail("register {}: a settings file cannot hold that path; move the program", quote(runtime));
  }
  sys::Status status{};
  if (::stat(runtime.c_str(), &status) < 0 || !S_ISREG(status.st_mode) || (status.st_mode & 0111) == 0) {
    return fail("register {}: there is no such program; name cordon-runtime with --runtime", quote(runtime));
  }
  return {};
}

Result<> check_only_root_can_replace(const std::string& runtime) {
  for (std::string part = runtime; part != "/" && !part.empty(); part = std::string(path::parent(part))) {
    sys::Status status{};
    TRY(sys::check(::stat(part.c_str(), &status), "inspect {}", quote(part)));
    const bool shared = (status.st_mode & S_IWOTH) != 0 || ((status.st_mode & S_IWGRP) != 0 && status.st_gid != 0);
    const bool sticky = S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX) != 0;
    if (status.st_uid == 0 && (!shared || sticky)) continue;
    return fail(
        "register {}: the engine would run it as root, and another user can change {}; "
        "install Cordon first, or accept that by naming it with --runtime",
        quote(runtime), quote(part));
  }
  return {};
}

}  // namespace cordon::install
