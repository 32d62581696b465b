#include "cli/runtime.h"

#include <array>

#include "cli/entry.h"
#include "cli/verb.h"
#include "spec/parse.h"
#include "sys/places.h"

namespace cordon::cli {
namespace {

constexpr auto kGlobalFlags = std::to_array<Flag>({
    {"root", 0, "FOLDER", "where the state of containers is kept"},
    {"log", 0, "FILE", "append errors and overrides to this file"},
    {"log-format", 0, "text|json", "the format of --log"},
    {"systemd-cgroup", 0, "", "make cgroups through systemd; cgroupsPath is slice:prefix:name"},
    {"host-policy", 0, "FILE", "in place of /etc/cordon/host-policy.json"},
    {"version", 'v', "", "print the version"},
    {"cgroup-manager", 0, "NAME", ""},
    {"debug", 0, "", ""},
    {"rootless", 0, "true|false|auto", ""},
    {"criu", 0, "PATH", ""},
});
constexpr Syntax kGlobalSyntax{kGlobalFlags, "COMMAND [ARGUMENT]...", 0, kAnyNumber};

std::array<std::span<const Verb>, 3> verb_groups() { return {launching_verbs(), managing_verbs(), inspecting_verbs()}; }

Result<const Verb*> find_verb(std::string_view name) {
  for (const auto group : verb_groups()) {
    for (const Verb& verb : group) {
      if (verb.name == name) return &verb;
    }
  }
  return fail("unknown command {}; see --help", quote(name));
}

std::string overview() {
  std::string text = help_text("cordon-runtime", "An OCI runtime that hardens every container.", kGlobalSyntax);
  text += "\nCommands:\n";
  for (const auto group : verb_groups()) {
    for (const Verb& verb : group) {
      if (!verb.summary.empty()) text += cordon::format("  {:10}{}\n", verb.name, verb.summary);
    }
  }
  return text;
}

Result<int> print_help(const Verb& verb) {
  return exit_status(print(help_text(cordon::format("cordon-runtime {}", verb.name), verb.summary, verb.syntax)));
}

Result<cgroup::Driver> choose_driver(const Arguments& globals) {
  const std::string manager = globals.value("cgroup-manager");
  if (manager == "systemd" || (manager.empty() && globals.has("systemd-cgroup"))) return cgroup::Driver::kSystemd;
  if (manager.empty() || manager == "cgroupfs") return cgroup::Driver::kCgroupfs;
  return fail("--cgroup-manager {} is refused, as the limits need a cgroup; use cgroupfs or systemd", quote(manager));
}

class Runtime {
 public:
  int run(std::span<const std::string> words) {
    const auto status = dispatch(words);
    if (status) return *status;
    log_.error(status.error().message);
    return runs_a_command_ ? status.error().status : 1;
  }

 private:
  Result<int> dispatch(std::span<const std::string> words) {
    TRY(enter_process());
    TRY_ASSIGN(const Arguments globals, Arguments::parse(kGlobalSyntax, words));
    TRY(choose_log(globals));
    if (globals.has("version")) {
      return exit_status(print(cordon::format("cordon version {}\nspec: {}\n", CORDON_VERSION, spec::kOciVersion)));
    }
    const std::span<const std::string> rest = globals.operands();
    const bool wants_help = globals.has("help") || (!rest.empty() && rest.front() == "help");
    const auto command = !rest.empty() && rest.front() == "help" ? rest.subspan(1) : rest;
    if (command.empty()) return wants_help ? exit_status(print(overview())) : fail("no command given; see --help");
    TRY_ASSIGN(const Verb* verb, find_verb(command.front()));
    return wants_help ? print_help(*verb) : invoke(*verb, globals, command.subspan(1));
  }

  Result<> choose_log(const Arguments& globals) {
    TRY_ASSIGN(log_.path, absolute_path(globals.value("log")));
    const std::string format = globals.value("log-format");
    if (format == "json") log_.format = LogFormat::kJson;
    if (format.empty() || format == "json" || format == "text") return {};
    return fail("invalid log-format {}: give text or json", quote(format));
  }

  Result<int> invoke(const Verb& verb, const Arguments& globals, std::span<const std::string> words) {
    runs_a_command_ = verb.runs_a_command;
    TRY_ASSIGN(const Arguments arguments, in_context(verb.name, Arguments::parse(verb.syntax, words)));
    if (arguments.has("help")) return print_help(verb);
    ops::Context context{.on_overrides = [&](const harden::Overrides& overrides) { log_.overrides(overrides); },
                         .on_warning = [&](std::string_view message) { log_.warning(message); }};
    TRY_ASSIGN(context.root, absolute_path(globals.value("root")));
    if (context.root.empty()) context.root = sys::state_folder();
    TRY_ASSIGN(context.driver, choose_driver(globals));
    TRY_ASSIGN(const std::string host_policy, absolute_path(globals.value("host-policy")));
    if (globals.has("host-policy") && host_policy.empty()) return fail("--host-policy is empty; name a file");
    return verb.run({context, log_, host_policy, arguments});
  }

  Log log_;
  bool runs_a_command_ = false;
};

}  // namespace

int run_runtime(std::span<const std::string> words) { return Runtime().run(words); }

}  // namespace cordon::cli
