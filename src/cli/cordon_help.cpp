#include <algorithm>

#include "cli/cordon_run.h"
#include "policy/presets.h"

namespace cordon::cli {
namespace {

struct Topic {
  std::string_view name;
  std::string_view text;
};

constexpr Topic kTopics[] = {
    {"budgets", R"(Budgets stand anywhere before the command, and replace the built-in defaults.

  +1GiB +512MB +2g   memory, with no swap; 4 GiB by default
  +90s +10m +1h30m   wall time; 1h by default
  --pids N           processes and threads, one of them Cordon's pid 1; 4096 by default
  --cpus N           CPU time, in CPUs; 4 by default

One that could be either, like +100, +10M or +512m, is refused.
Ceilings in /etc/cordon/host-policy.json still bind, and Cordon says when one did.

At the deadline everything gets KILL. With --limit-grace TIME it gets TERM, and KILL after TIME.
The run ends with the command, and takes what is left with it, unless --wait-for is workload.
)"},
    {"policy", R"(With no policy file the command sees the system read-only, the current folder writable but for
repository metadata, and scratch space. It sees no home folder and no network. Options add to that.

--policy FILE grants only what FILE and the options list:

  {"presets": ["system"], "read_only_paths": ["~/data"], "read_write_paths": ["."],
   "tmpfs_paths": ["/cache"], "allow_network": false, "working_dir": ".",
   "env": {"CI": "true"}, "pass_env": ["CFLAGS"], "unset_env": ["TZ"], "new_session": false,
   "limits": {"memory": "1GiB", "deadline": "10m", "pids": 256, "cpus": 2}}

Files merge in order, then the options: lists by union, and otherwise the later one wins.
A relative path counts from the current folder.
)"},
    {"presets", R"(--python PATH, --python-venv DIR and --ruby PATH add one interpreter, and put it first in PATH.
--add PRESET adds these, read-only:

)"},
    {"git", R"text(Repository metadata is read-only, so git can read but not commit. Cordon never widens the box
because of what a repository says, so where the metadata lies outside the current folder, name it:

  in a subfolder         --ro "$(git rev-parse --show-toplevel)"
  in a linked worktree   --ro "$(git rev-parse --git-common-dir)"
)text"},
    {"restart", R"(--restart starts the command again when an OOM kill or the deadline ended it, once the last
attempt is proven gone. --restart-on and --restart-limit imply it. A signal to end stops the restarts.

The first wait is --backoff-base (250ms). Each grows by up to --backoff-multiplier (2) toward
--backoff-asymptote (5m). What it has grown halves for each --backoff-recovery-half-life (5m) that an
attempt runs. After --circuit-threshold attempts in a row that ran less than that, each wait is at
least --circuit-cooldown (15m). With --deadline-scope supervision, one deadline covers them all.
)"},
    {"status", R"(  2       a usage error
  123     the deadline passed
  124     the memory limit was exceeded, or the host or a parent cgroup ran out of memory
  125     Cordon failed, or could not clean up
  126     the command cannot be executed
  127     the command was not found
  128+N   signal N ended the command

Any other status is the command's own.
)"},
    {"rootless", R"(Cordon needs no root. It makes a user namespace, and a scope on your systemd session, to which the
cpu, memory and pids controllers must be delegated.

Where no cgroup can be had, --enforcement watchdog samples memory and pids instead, and does not limit
CPU time. The box and the deadline are the same.

On Ubuntu, AppArmor keeps user namespaces from programs with no profile. Copy
share/cordon/apparmor/cordon, from under the prefix, to /etc/apparmor.d, and reload AppArmor.
)"},
};

std::string topic_names() {
  std::string names;
  for (const Topic& topic : kTopics) names.append(names.empty() ? "" : ", ").append(topic.name);
  return names;
}

std::string overview(std::span<const Command* const> commands) {
  std::string text = cordon::format(
      "Usage: cordon [OPTION|+MEMORY|+TIME]... [--] COMMAND [ARG]...\n{}\n\n  cordon +1GiB +10m make test\n\n"
      "Commands:\n  {:12}{}\n  {:12}Explain a command, or one of {}.\n",
      kRunSummary, "run", "The same. It also runs a program that has the name of one of these.", "help", topic_names());
  for (const Command* command : commands) text += cordon::format("  {:12}{}\n", command->name, command->summary);
  const std::string run = run_help();
  return text + run.substr(run.find("\nOptions:")) + "\n`cordon --version` gives the version.\n";
}

std::string text_of(const Topic& topic) {
  std::string text(topic.text);
  if (topic.name != "presets") return text;
  for (const policy::Preset& preset : policy::presets())
    text += cordon::format("  {:9}{}\n", preset.name, preset.summary);
  return text;
}

}  // namespace

Result<std::string> help_on(std::span<const std::string> topics, std::span<const Command* const> commands) {
  if (topics.empty()) return overview(commands);
  const std::string& name = topics.front();
  if (topics.size() > 1) return usage_error(fail("help: give one topic"));
  if (name == "run") return run_help();
  if (name == "help" || name == "--help") {
    return cordon::format("Usage: cordon help [TOPIC]\nExplain a command, or one of {}.\n", topic_names());
  }
  std::string text;
  if (const auto found = std::ranges::find(commands, name, &Command::name); found != commands.end()) {
    text = help_text("cordon " + name, (*found)->summary, (*found)->syntax);
  }
  if (const auto* topic = std::ranges::find(kTopics, name, &Topic::name); topic != std::end(kTopics)) {
    text = text_of(*topic) + (text.empty() ? "" : "\n") + text;
  }
  if (!text.empty()) return text;
  return usage_error(fail("help: there is no topic {}; give a command, or one of {}", quote(name), topic_names()));
}

}  // namespace cordon::cli
