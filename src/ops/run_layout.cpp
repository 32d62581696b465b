#include "ops/run_layout.h"

#include <algorithm>
#include <cstdlib>

#include "base/path.h"
#include "base/text.h"
#include "survey/image.h"
#include "survey/interpreters.h"
#include "sys/file.h"

namespace cordon::ops {
namespace {

using policy::RunPolicy;
using survey::Access;
using survey::Grants;
using Variables = std::map<std::string, std::string, std::less<>>;

constexpr std::string_view kDefaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

std::string resolved(const std::string& path) {
  return sys::open(path, O_PATH).and_then(sys::path_of).value_or(path::clean(path));
}

// HOME, then the one in passwd.
std::vector<std::string> find_homes() {
  std::vector<std::string> homes;
  if (const char* home = std::getenv("HOME"); home != nullptr && *home == '/') homes.emplace_back(home);
  const std::string passwd = sys::read_file(sys::kCwd, "/etc/passwd").value_or("");
  if (auto home = survey::find_home_in_passwd(passwd, ::geteuid())) homes.push_back(std::move(*home));
  return homes;
}

struct Invoker {
  std::string folder;
  std::vector<std::string> homes;

  static Result<Invoker> find() {
    TRY_ASSIGN(std::string folder, sys::read_link(sys::kCwd, "/proc/self/cwd"));
    return Invoker{std::move(folder), find_homes()};
  }

  [[nodiscard]] Result<Grants> no_grants() const { return Grants::make(folder, homes.empty() ? "" : homes.front()); }

  [[nodiscard]] bool stands_among_secrets() const {
    if (folder == "/" || folder == "/home" || path::parent(folder) == "/home" || path::within(folder, "/etc") ||
        path::within("/usr/local/etc", folder))
      return true;
    return std::ranges::any_of(homes, [&](const std::string& home) { return path::within(resolved(home), folder); });
  }
};

Result<> add_paths(Grants& grants, const RunPolicy& policy) {
  for (const auto& [paths, access] : {std::pair{&policy.read_only_paths, Access::kReadOnly},
                                      {&policy.read_write_paths, Access::kReadWrite},
                                      {&policy.tmpfs_paths, Access::kTmpfs}}) {
    for (const std::string& path : *paths) TRY(in_context("grant a path", grants.add(path, access)));
  }
  return {};
}

Result<> add_current_folder(Grants& grants, const Invoker& invoker, const RunPolicy& policy) {
  if (grants.names(invoker.folder)) return {};
  if (!invoker.stands_among_secrets()) {
    TRY(in_context("grant the current folder", grants.add(invoker.folder, Access::kReadWrite)));
  } else if (policy.read_write_paths.empty() && !policy.working_dir) {
    return fail(
        "the current folder, {}, holds too much to share unasked; change to a project's folder, or say what "
        "the command may write with --rw PATH",
        quote(invoker.folder));
  }
  return {};
}

void pass_variable(Variables& variables, std::string_view name) {
  const std::string key(name);
  if (const char* value = std::getenv(key.c_str())) variables[key] = value;
}

Result<> add_presets(Grants& grants, const policy::RunRequest& request, Variables& variables) {
  const RunPolicy& policy = request.policy;
  std::vector<std::string> names = policy.presets;
  // Nothing else runs without the system's libraries.
  const bool has_interpreter = !policy.pythons.empty() || !policy.python_venvs.empty() || !policy.rubies.empty();
  const bool needs_system = request.grants_defaults || has_interpreter || !names.empty();
  if (needs_system && std::ranges::count(names, "system") == 0) names.emplace_back("system");
  for (const std::string& name : names) {
    const policy::Preset* preset = policy::find_preset(name);
    if (preset == nullptr) return fail("there is no preset {}", quote(name));
    TRY(grants.add_preset(*preset));
    for (const std::string_view variable : split(preset->variables, ' ')) pass_variable(variables, variable);
  }
  return policy.allow_network.value_or(false) ? grants.add_preset(policy::network_preset()) : Result<>();
}

Result<> add_interpreters(Grants& grants, const RunPolicy& policy, Variables& variables) {
  for (const auto& [paths, add] : {std::pair{&policy.rubies, &survey::add_ruby},
                                   {&policy.pythons, &survey::add_python},
                                   {&policy.python_venvs, &survey::add_python_venv}}) {
    for (const std::string& path : *paths) {
      TRY_ASSIGN(const survey::Interpreter added, in_context("add an interpreter", add(grants, path)));
      variables.try_emplace("PATH", kDefaultPath).first->second.insert(0, added.program_folder + ":");
      if (!added.virtual_environment.empty()) variables["VIRTUAL_ENV"] = added.virtual_environment;
    }
  }
  return {};
}

std::vector<std::string> environment_of(Variables variables, const RunPolicy& policy) {
  for (const auto& [name, variable] : policy.variables) {
    variables.erase(name);
    if (variable.kind == policy::Variable::Kind::kSet) variables[name] = variable.value;
    if (variable.kind == policy::Variable::Kind::kPassed) pass_variable(variables, name);
  }
  std::vector<std::string> environment;
  for (const auto& [name, value] : variables) environment.push_back(cordon::format("{}={}", name, value));
  return environment;
}

Result<> check_working_folder(const survey::Route& route, const survey::Layout& layout) {
  const std::string& path = route.end.path;
  if (layout.shows(path)) {
    if (route.is_folder()) return {};
    return fail("start in {}: there is no such folder", quote(path));
  }
  const auto overlaps = [&](const auto& mount) {
    return path::within(path, mount.first) || path::within(mount.first, path);
  };
  if (path == "/" || path == "/tmp" || path == "/var/tmp" || std::ranges::any_of(layout.mounts, overlaps)) return {};
  return fail("start in {0}: it is not visible inside; add --ro {0} or --rw {0}", quote(path));
}

// The interpreter that a script's first line names, as the invoker would find it.
std::optional<std::string> interpreter_of(const std::string& script) {
  std::array<char, 256> start{};
  const auto file = sys::open(script, O_RDONLY | O_NONBLOCK);
  if (!file || ::read(file->get(), start.data(), start.size() - 1) < 0) return std::nullopt;
  std::string_view text = start.data();
  if (!text.starts_with("#!")) return std::nullopt;
  const std::vector<std::string_view> words = split(trim(take_until(text, '\n').substr(2)), ' ');
  if (words.empty()) return std::nullopt;
  return survey::find_program(std::string(path::name(words.front()) == "env" ? words.back() : words.front()));
}

std::string grant_for(const Grants& grants, const std::string& program) {
  for (const policy::Preset& preset : policy::presets()) {
    for (const std::string_view pattern : split(preset.paths, ' ')) {
      const auto holds_it = [&](const std::string& tree) { return path::within(program, resolved(tree)); };
      if (std::ranges::any_of(grants.expand(pattern), holds_it)) return cordon::format("--add {}", preset.name);
    }
  }
  if (path::name(program).starts_with("python")) return "--python " + quote(program);
  if (path::name(program).starts_with("ruby")) return "--ruby " + quote(program);
  return "--ro " + quote(program);
}

}  // namespace

Result<RunView> view_for(const policy::RunRequest& request) {
  const RunPolicy& policy = request.policy;
  TRY_ASSIGN(const Invoker invoker, Invoker::find());
  TRY_ASSIGN(Grants grants, invoker.no_grants());
  Variables variables;
  TRY(add_paths(grants, policy));
  if (request.grants_defaults) TRY(add_current_folder(grants, invoker, policy));
  TRY(add_presets(grants, request, variables));
  TRY(add_interpreters(grants, policy, variables));
  // Grants in it are mounted at their real paths.
  if (const auto home = variables.find("HOME"); home != variables.end() && home->second.starts_with('/')) {
    home->second = resolved(home->second);
  }
  TRY_ASSIGN(const survey::Route start, grants.follow(policy.working_dir.value_or(invoker.folder)));
  RunView view{.working_folder = start.end.path, .environment = environment_of(std::move(variables), policy)};
  TRY_ASSIGN(view.layout, grants.finish());
  if (auto usable = check_working_folder(start, view.layout); !usable) {
    if (policy.working_dir) return forward_failure(usable.error());
    view.working_folder = "/";
  }
  return view;
}

std::string advice_on_missing(const policy::RunRequest& request) {
  const auto view = view_for(request);
  const auto grants = Invoker::find().and_then(&Invoker::no_grants);
  const auto program = survey::find_program(request.policy.shell.value_or(false) ? "/bin/sh" : request.command.front());
  if (!view || !grants || !program) return {};
  for (const auto& needed : {program, interpreter_of(*program)}) {
    if (!needed) continue;
    const std::string real = resolved(*needed);
    if (view->layout.shows(real)) continue;
    // The grant of a link brings both it and its target.
    const std::string grant = grant_for(*grants, real);
    const std::string named = path::clean(grants->absolute(*needed));
    return cordon::format("{} is not visible inside; add {}", quote(named),
                          grant.starts_with("--ro") ? "--ro " + quote(named) : grant);
  }
  if (view->layout.shows(resolved("/lib")) && view->layout.shows(resolved(std::string(path::parent(*program)))))
    return {};
  return cordon::format("{} needs its own folder and the system's libraries; add --ro {} --add system", quote(*program),
                        quote(*program));
}

}  // namespace cordon::ops
