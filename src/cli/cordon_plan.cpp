#include <array>

#include "cli/cordon_command.h"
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
    {"bundle", 'b', "FOLDER", "plan for the config.json in this folder"},
    {"host-policy", 0, "FILE", "with --bundle: in place of /etc/cordon/host-policy.json"},
    {"systemd-cgroup", 0, "", "with --bundle: its cgroupsPath is slice:prefix:name"},
    {"json", 0, "", "print JSON"},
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

Result<int> run_plan(const Arguments& arguments) {
  if (arguments.value("bundle").empty()) return usage_error(fail("plan: give --bundle FOLDER"));
  TRY_ASSIGN(const ops::Invocation invocation,
             load_bundle(arguments.value("bundle"), arguments.value("host-policy"), arguments.has("systemd-cgroup")));
  return explain(invocation, arguments.has("json"));
}

}  // namespace

constexpr Command kPlan{"plan", "Show what a run would get, and launch nothing.", {kFlags}, run_plan};
constexpr Command kInspect{"inspect", "The same as plan.", {kFlags}, run_plan};

}  // namespace cordon::cli
