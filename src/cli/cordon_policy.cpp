#include <algorithm>

#include "admission/admission.h"
#include "base/page.h"
#include "cli/cordon_command.h"
#include "cli/entry.h"
#include "install/host_policy.h"
#include "json/writer.h"
#include "ops/caller.h"
#include "ops/host_policy_file.h"
#include "ops/sealed_runs.h"
#include "sys/colour.h"
#include "sys/file.h"

namespace cordon::cli {
namespace {

using policy::Grant;
using policy::HostPolicy;

constexpr std::string_view kOperands = "show | check FILE | apply FILE";
constexpr Flag kFlags[] = {
    {"json", 0, "", "Print JSON"},
    {"revoke-active", 0, "", "With apply, also end the runs whose grant is gone"},
    {"host-policy", 0, "FILE", "Show or replace this file instead of /etc/cordon/host-policy.json"},
};

// What an action found or did.
struct Answer {
  HostPolicy policy;               // for `show`, with only the caller's grants
  std::optional<uint32_t> caller;  // for `show`
  ops::Revocation revocation;
};

std::string contract_for(const Grant& grant, const HostPolicy& policy) {
  return policy::Contract{grant.id, grant.revision, policy.epoch}.text();
}

void write_ceilings(json::Writer& out, const policy::Ceilings& ceilings) {
  out.begin_object("ceilings").field("pids", ceilings.pids).field("millicpus", ceilings.millicpus);
  if (ceilings.memory) out.field("memory_bytes", ceilings.memory->count);
  if (ceilings.deadline) out.field("deadline_ns", ceilings.deadline->nanoseconds);
  out.end_object();
}

std::string as_json(std::string_view action, const Answer& answer) {
  const HostPolicy& policy = answer.policy;
  json::Writer out(json::Writer::Layout::kIndented);
  out.begin_object().field("schema_version", 1).field("action", action).field("file", policy.path);
  out.field("caller_uid", answer.caller)
      .field("epoch", policy.epoch)
      .field("require_contract", policy.require_contract);
  write_ceilings(out, policy.ceilings);
  out.begin_array("grants");
  for (const Grant& grant : policy.grants) {
    out.begin_object().field("id", grant.id).field("revision", grant.revision).field("profile", grant.profile);
    if (action != "check") out.field("contract", contract_for(grant, policy));
    write_ceilings(out, policy.profiles.at(grant.profile));
    out.field("caller_uids", grant.caller_uids).field("workloads", grant.workloads).end_object();
  }
  out.end_array().field("ended", answer.revocation.ended).field("errors", answer.revocation.errors);
  return out.end_object().take() + "\n";
}

std::string as_text(std::string_view action, const Answer& answer) {
  const HostPolicy& policy = answer.policy;
  Page page(sys::wants_colour(STDOUT_FILENO));
  if (action == "check") return page.line({policy.path + " is valid", Tone::kGood}).take();
  const std::string ceilings = admission::describe(policy.ceilings);
  page.heading(action == "apply" ? "Installed host policy" : "Host policy");
  page.table({{"file", policy.path},
              {"epoch", std::to_string(policy.epoch)},
              {"ceilings", ceilings.empty() ? "built-in" : ceilings},
              {"contracts", policy.require_contract ? "required" : "optional"}});
  for (const Grant& grant : policy.grants) {
    std::vector<Row> rows{{"contract", {contract_for(grant, policy), Tone::kStrong}},
                          {"profile", grant.profile + ": " + admission::describe(policy.profiles.at(grant.profile))}};
    for (const std::string& digest : grant.workloads) rows.push_back({"workload", digest});
    page.heading("Grant " + grant.id).table(rows);
  }
  if (answer.caller && policy.grants.empty()) page.line(cordon::format("No grant lists uid {}.", *answer.caller));
  if (!answer.revocation.ended.empty()) page.heading("Ended, as their grant is gone");
  for (const std::string& id : answer.revocation.ended) page.line(id);
  return page.take();
}

Result<Answer> show(const std::string& named) {
  Answer answer;
  TRY_ASSIGN(answer.policy, ops::load_host_policy(named));
  TRY_ASSIGN(const uint32_t caller, ops::caller_uid());
  answer.caller = caller;
  std::erase_if(answer.policy.grants,
                [&](const Grant& grant) { return std::ranges::count(grant.caller_uids, caller) == 0; });
  return answer;
}

Result<Answer> check(const std::string& file) {
  TRY_ASSIGN(const std::string text, sys::read_file(sys::kCwd, file));
  TRY_ASSIGN(HostPolicy policy, policy::parse_host_policy(text, file));
  return Answer{std::move(policy)};
}

Result<Answer> apply(const std::string& file, const std::string& named, bool revokes) {
  TRY_ASSIGN(const std::string text, sys::read_file(sys::kCwd, file));
  auto installed =
      install::install_host_policy(text, file, named.empty() ? std::string(policy::kHostPolicyPath) : named);
  if (failed_with(installed, EACCES)) installed.error().message += "; use sudo";
  TRY_ASSIGN(HostPolicy policy, std::move(installed));
  Answer answer{std::move(policy)};
  if (revokes) answer.revocation = ops::revoke_runs(answer.policy);
  if (const auto usable = ops::load_host_policy(named); !usable)
    answer.revocation.errors.push_back(usable.error().message);
  return answer;
}

Result<Answer> act(const Arguments& arguments) {
  const std::vector<std::string>& words = arguments.operands();
  const bool revokes = arguments.has("revoke-active");
  if (revokes && words[0] != "apply") return usage_error(fail("--revoke-active is for apply"));
  if (arguments.has("host-policy") && arguments.value("host-policy").empty()) {
    return usage_error(fail("--host-policy is empty; give a file"));
  }
  TRY_ASSIGN(const std::string named, absolute_path(arguments.value("host-policy")));
  if (words[0] == "show" && words.size() == 1) return show(named);
  if (words[0] == "check" && words.size() == 2) return check(words[1]);
  if (words[0] == "apply" && words.size() == 2) return apply(words[1], named, revokes);
  return usage_error(fail("policy takes {}", kOperands));
}

Result<int> run_policy(const Arguments& arguments) {
  TRY_ASSIGN(const Answer answer, act(arguments));
  const std::string& action = arguments.operands().front();
  TRY(print(arguments.has("json") ? as_json(action, answer) : as_text(action, answer)));
  if (answer.revocation.errors.empty()) return 0;
  return fail("the policy is installed, but: {}", printable(join(answer.revocation.errors, "; ")));
}

}  // namespace

constinit const Command kPolicy{
    "policy", "List your grants, or check or install a host policy.", {kFlags, kOperands, 1, 2}, run_policy};

}  // namespace cordon::cli
