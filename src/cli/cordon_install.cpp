#include <algorithm>

#include "base/path.h"
#include "cli/cordon_command.h"
#include "cli/entry.h"
#include "install/engines.h"
#include "sys/file.h"

namespace cordon::cli {
namespace {

using install::Engine;

constexpr std::string_view kEngineNames = "docker|podman|containerd|crio";

// Only `install` has the last.
constexpr Flag kFlags[] = {
    {"dry-run", 'n', "", "Show the change, and write nothing"},
    {"rootless", 0, "", "Edit your own settings, for rootless Docker or Podman"},
    {"config", 0, "FILE", "Edit this file instead of the engine's usual one"},
    {"runtime", 0, "FILE", "Register this program instead of the cordon-runtime beside cordon"},
};

struct Target {
  const Engine* engine;
  const install::Place* place;
  std::string file;
};

Result<Target> find_target(const Arguments& arguments) {
  const std::string& name = arguments.operands().front();
  const auto engine = std::ranges::find(install::engines(), name == "cri-o" ? "crio" : name, &Engine::name);
  if (engine == install::engines().end()) {
    return usage_error(fail("unknown engine {}; give one of {}", quote(name), kEngineNames));
  }
  const bool rootless = arguments.has("rootless");
  Target target{&*engine, rootless ? &engine->rootless : &engine->system};
  if (target.place->file.empty()) return usage_error(fail("--rootless is for docker and podman; use --config"));
  if (arguments.has("config")) {
    if (arguments.value("config").empty()) return usage_error(fail("--config is empty; give a file"));
    TRY_ASSIGN(target.file, absolute_path(arguments.value("config")));
  } else if (!rootless) {
    target.file = target.place->file;
  } else if (::geteuid() == 0) {
    return usage_error(fail("--rootless edits the settings of whoever runs it; run it as that user, without sudo"));
  } else {
    TRY_ASSIGN(target.file, install::rootless_file(*engine));
  }
  return target;
}

Result<std::string> find_runtime(const Arguments& arguments) {
  const bool named = arguments.has("runtime");
  TRY_ASSIGN(const std::string self, sys::read_link(sys::kCwd, "/proc/self/exe"));
  TRY_ASSIGN(std::string runtime,
             absolute_path(named ? arguments.value("runtime") : path::join(path::parent(self), "cordon-runtime")));
  TRY(install::check_runtime(runtime));
  if (!named && !arguments.has("rootless")) TRY(install::check_only_root_can_replace(runtime));
  return runtime;
}

Result<std::string> write(const install::Change& change, const Target& target) {
  Result<std::string> backup = in_context("change " + quote(change.path), install::apply(change));
  if (failed_with(backup, EACCES) && target.place == &target.engine->system) {
    backup.error().message += target.engine->rootless.file.empty() ? "; use sudo" : "; use sudo, or --rootless";
  }
  return backup;
}

// An empty `runtime` unregisters.
Result<int> edit(const Arguments& arguments, const Target& target, const std::string& runtime) {
  TRY_ASSIGN(const install::Change change, target.engine->edit(target.file, runtime));
  const std::string file = printable(change.path);
  std::string text;
  if (change.empty()) {
    text = cordon::format("Nothing to change: cordon is {} in {}\n", runtime.empty() ? "not" : "already", file);
  } else if (arguments.has("dry-run")) {
    text = cordon::format("Would {} {}\n{}", change.after ? "write" : "remove", file, install::difference(change));
  } else {
    TRY_ASSIGN(const std::string backup, write(change, target));
    text = runtime.empty() ? cordon::format("Removed cordon from {}\n", file)
                           : cordon::format("Registered {} in {}\n", printable(runtime), file);
    if (!backup.empty()) text += cordon::format("Backup:  {}\n", printable(backup));
  }
  // Also when nothing changed: the engine may not have been reloaded since the last time.
  if (!target.place->reload.empty()) text += cordon::format("Reload:  {}\n", target.place->reload);
  if (!runtime.empty()) text += cordon::format("Use:     {}\n", target.engine->example);
  TRY(print(text));
  return 0;
}

Result<int> run_install(const Arguments& arguments) {
  TRY_ASSIGN(const Target target, find_target(arguments));
  TRY_ASSIGN(const std::string runtime, find_runtime(arguments));
  return edit(arguments, target, runtime);
}

Result<int> run_uninstall(const Arguments& arguments) {
  TRY_ASSIGN(const Target target, find_target(arguments));
  return edit(arguments, target, "");
}

}  // namespace

constinit const Command kInstall{
    "install", "Register the runtime with an engine.", {kFlags, kEngineNames, 1, 1}, run_install};
constinit const Command kUninstall{"uninstall",
                                   "Remove the runtime from an engine's settings.",
                                   {std::span(kFlags).first(std::size(kFlags) - 1), kEngineNames, 1, 1},
                                   run_uninstall};

}  // namespace cordon::cli
