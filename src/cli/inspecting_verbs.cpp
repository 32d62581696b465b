#include <array>

#include "cli/entry.h"
#include "cli/process_table.h"
#include "cli/requests.h"
#include "cli/verb.h"
#include "json/writer.h"
#include "ops/bundle.h"
#include "ops/describe.h"
#include "ops/events.h"
#include "ops/features.h"

namespace cordon::cli {
namespace {

constexpr Flag kFormat{"format", 'f', "table|json", "default table"};
constexpr auto kPsFlags = std::to_array<Flag>({kFormat});
constexpr auto kListFlags = std::to_array<Flag>({kFormat, {"quiet", 'q', "", "print only the ids"}});
constexpr auto kEventsFlags = std::to_array<Flag>({
    {"stats", 0, "", "print the statistics once"},
    {"interval", 0, "DURATION", "the time between statistics; default 5s"},
});
constexpr auto kSpecFlags = std::to_array<Flag>({
    {"bundle", 'b', "FOLDER", "where to write it; default the current folder"},
    {"rootless", 0, "", "add a user namespace that maps you to root"},
});

Result<> print_line(const std::string& text) { return print(text + '\n'); }

Result<bool> wants_json(const Arguments& arguments) {
  const std::string format = arguments.value(kFormat.name);
  if (format.empty() || format == "table" || format == "json") return format == "json";
  return fail("invalid format option {}: give table or json", quote(format));
}

Result<int> state(const Invocation& call) {
  TRY_ASSIGN(const ContainerId id, call.id());
  TRY_ASSIGN(const ops::Container container, ops::find(call.context, id));
  return exit_status(print_line(ops::state_json(container)));
}

Result<int> list(const Invocation& call) {
  TRY_ASSIGN(const bool as_json, wants_json(call.arguments));
  TRY_ASSIGN(const auto containers, ops::list(call.context));
  if (!call.arguments.has("quiet")) {
    return exit_status(as_json ? print_line(ops::list_json(containers)) : print(ops::list_table(containers)));
  }
  std::string ids;
  for (const ops::Container& container : containers) ids += container.id.text() + '\n';
  return exit_status(print(ids));
}

Result<int> ps(const Invocation& call) {
  TRY_ASSIGN(const bool as_json, wants_json(call.arguments));
  TRY_ASSIGN(const ContainerId id, call.id());
  TRY_ASSIGN(const ops::Container container, ops::find(call.context, id));
  TRY_ASSIGN(const std::vector<pid_t> pids, ops::processes(container));
  if (as_json) return exit_status(print_line(json::Writer().value(pids).take()));
  TRY_ASSIGN(const std::string table, process_table(pids, std::span(call.arguments.operands()).subspan(1)));
  return exit_status(print(table));
}

Result<int> events(const Invocation& call) {
  const std::string text = call.arguments.has("interval") ? call.arguments.value("interval") : "5s";
  TRY_ASSIGN(const Duration interval, in_context("--interval", Duration::parse(text)));
  if (interval <= Duration{}) return fail("--interval: duration interval must be greater than 0");
  TRY_ASSIGN(const ContainerId id, call.id());
  if (!call.arguments.has("stats")) return exit_status(ops::follow_events(call.context, id, interval, print_line));
  TRY_ASSIGN(const std::string line, ops::stats(call.context, id));
  return exit_status(print_line(line));
}

Result<int> features(const Invocation&) { return exit_status(print_line(ops::features_json())); }

Result<int> write_spec(const Invocation& call) {
  TRY_ASSIGN(const std::string bundle, bundle_folder(call.arguments));
  return exit_status(ops::write_example_config(bundle, call.arguments.has("rootless")));
}

constexpr auto kVerbs = std::to_array<Verb>({
    {"state", "Print a container's state and overrides as JSON.", {{}, "ID", 1, 1}, state},
    {"list", "List the containers under --root.", {kListFlags}, list},
    {"ps", "List a container's processes.", {kPsFlags, "ID [PS-OPTION]...", 1, kAnyNumber}, ps},
    {"events", "Print statistics and OOM events until the container stops.", {kEventsFlags, "ID", 1, 1}, events},
    {"features", "Print what this runtime supports as JSON.", {}, features},
    {"spec", "Write a config.json to start from.", {kSpecFlags}, write_spec},
});

}  // namespace

std::span<const Verb> inspecting_verbs() { return kVerbs; }

}  // namespace cordon::cli
