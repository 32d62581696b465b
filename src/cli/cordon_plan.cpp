#include <array>

#include "cli/cordon_command.h"
#include "cli/cordon_run_arguments.h"
#include "cli/entry.h"
#include "ops/bundle.h"
#include "ops/host_policy_file.h"
#include "ops/invocation.h"
#include "plan/explain.h"
#include "sys/colour.h"
#include "sys/places.h"

namespace cordon::cli {
namespace {

constexpr auto kFlags = std::to_array<Flag>({
    {"bundle", 'b', "FOLDER", "Plan for the config.json in this folder"},
    {"host-policy", 0, "FILE", "With --bundle: in place of /etc/cordon/host-policy.json"},
    {"systemd-cgroup", 0, "", "With --bundle: its cgroupsPath is slice:prefix:name"},
    {"json", 0, "", "Print JSON"},
});

Result<ops::Invocation> load_bundle(const std::string& folder, const std::string& policy_file, bool uses_systemd) {
  TRY_ASSIGN(std::string bundle, absolute_path(folder));
  TRY_ASSIGN(std::string host_policy, absolute_path(policy_file));
  TRY_ASSIGN(policy::HostPolicy policy, ops::load_host_policy(host_policy));
  TRY_ASSIGN(spec::Spec spec, ops::load_config(bundle));
  TRY_ASSIGN(ContainerId id, ContainerId::parse(cordon::format("plan-{}", ::getpid())));
  return ops::Invocation{
      {sys::state_folder(), uses_systemd ? cgroup::Driver::kSystemd : cgroup::Driver::kCgroupfs},
      {std::move(id), std::move(spec), std::move(policy), std::move(bundle), std::move(host_policy)}};
}

Result<int> explain(const ops::Invocation& invocation, bool as_json) {
  const spec::Spec& requested = invocation.job.spec;
  TRY_ASSIGN(const plan::Plan plan, ops::make_plan(invocation.context, invocation.job));
  Page page(sys::wants_colour(STDOUT_FILENO));
  if (!as_json) plan::show(page, plan, requested);
  TRY(print(as_json ? plan::encode(plan, requested) + "\n" : page.take()));
  return 0;
}

// They would be ignored beside a bundle.
bool has_run_words(std::span<const std::string> words) { return !Arguments::parse({kFlags}, words); }

Result<ops::Invocation> invocation_of(const RunArguments& arguments, std::span<const std::string> words) {
  const auto value = [&](std::string_view flag) { return arguments.own.contains(flag) ? arguments.own.at(flag) : ""; };
  const bool uses_systemd = arguments.own.contains("systemd-cgroup");
  if (!arguments.own.contains("bundle")) {
    if (uses_systemd || arguments.own.contains("host-policy")) {
      return usage_error(fail("plan: --host-policy and --systemd-cgroup need --bundle"));
    }
    return ops::make_invocation(arguments.request);
  }
  if (value("bundle").empty() || has_run_words(words)) {
    return usage_error(fail("plan: give either --bundle FOLDER or the arguments of a run"));
  }
  return load_bundle(value("bundle"), value("host-policy"), uses_systemd);
}

// Budgets and a command are beyond the common parser.
Result<int> run_plan(const Command& command, std::span<const std::string> words) {
  TRY_ASSIGN(const RunArguments arguments, parse_run_arguments(words, kFlags));
  if (arguments.wants_help) {
    TRY(print(help_text(cordon::format("cordon {}", command.name), command.summary, command.syntax)));
    return 0;
  }
  TRY_ASSIGN(const ops::Invocation invocation, invocation_of(arguments, words));
  return explain(invocation, arguments.own.contains("json"));
}

constexpr Syntax kSyntax{kFlags, "[RUN-OPTION|+MEMORY|+TIME]... [--] [COMMAND [ARG]...]"};

}  // namespace

constexpr Command kPlan{"plan", "Show what a run would get, and launch nothing.", kSyntax, nullptr, run_plan};
constexpr Command kInspect{"inspect", "The same as plan.", kSyntax, nullptr, run_plan};

}  // namespace cordon::cli
