#include "report/report_json.h"

#include <algorithm>
#include <span>

#include "base/text.h"
#include "json/reader.h"

namespace cordon::report {
namespace {

template <class Enum>
Enum read_name(json::Value value, std::span<const std::string_view> names) {
  const auto name = value.as<std::string_view>();
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  value.fail("{} is not a known value", quote(name));
  return Enum{};
}

// One list of the keys serves both directions.
template <class SomeUsage, class Visit>
void each_figure(SomeUsage& usage, Visit visit) {
  visit("wall_time_ns", usage.wall_time);
  visit("cpu_time_ns", usage.cpu_time);
  visit("user_time_ns", usage.user_time);
  visit("system_time_ns", usage.system_time);
  visit("throttled_time_ns", usage.throttled_time);
  visit("throttled_periods", usage.throttled_periods);
  visit("peak_memory_bytes", usage.peak_memory);
  visit("peak_pids", usage.peak_pids);
  visit("refused_forks", usage.refused_forks);
  visit("oom_kills", usage.oom_kills);
}

int64_t& number_in(Duration& time) { return time.nanoseconds; }
uint64_t& number_in(Bytes& size) { return size.count; }
uint64_t& number_in(uint64_t& count) { return count; }

template <class Figure>
void write_figure(json::Writer& out, std::string_view key, std::optional<Figure> figure) {
  if (figure) out.field(key, number_in(*figure));
}

template <class Figure>
void read_figure(json::Value value, std::optional<Figure>& figure) {
  if (value) value.read(number_in(figure.emplace()));
}

void write_members(json::Writer& out, const Attempt& attempt) {
  out.field("created", attempt.created).field("outcome", name_of(attempt.outcome)).key("status");
  attempt.status ? out.value(*attempt.status) : out.null();
  if (!attempt.detail.empty()) out.field("detail", attempt.detail);
  out.begin_object("usage");
  each_figure(attempt.usage, [&](std::string_view key, const auto& figure) { write_figure(out, key, figure); });
  out.end_object();
}

Attempt read_attempt(json::Value value) {
  Attempt attempt{.outcome = read_name<Outcome>(value["outcome"], kOutcomeNames),
                  .status = value["status"].get<std::optional<int>>(),
                  .detail = value["detail"].get<std::string>(),
                  .created = value["created"].as<std::string>()};
  const json::Value usage = value["usage"];
  each_figure(attempt.usage, [&](std::string_view key, auto& figure) { read_figure(usage[key], figure); });
  return attempt;
}

std::optional<Limits> read_limits(json::Value value) {
  if (!value) return std::nullopt;
  Limits limits{.memory = {value["memory_bytes"].as<uint64_t>()},
                .pids = value["pids"].as<uint64_t>(),
                .millicpus = value["millicpus"].as<uint64_t>(),
                .enforcement = read_name<Enforcement>(value["enforcement"], kEnforcementNames)};
  read_figure(value["deadline_ns"], limits.deadline);
  return limits;
}

void write(json::Writer& out, const Contract& contract) {
  out.begin_object().field("grant", contract.grant).field("revision", contract.revision).field("epoch", contract.epoch);
  out.field("caller_uid", contract.caller).field("workload_digest", contract.workload).end_object();
}

std::optional<Contract> read_contract(json::Value value) {
  if (!value) return std::nullopt;
  return Contract{value["grant"].as<std::string>(), value["revision"].as<uint64_t>(), value["epoch"].as<uint64_t>(),
                  value["caller_uid"].as<uint32_t>(), value["workload_digest"].as<std::string>()};
}

harden::Overrides read_overrides(json::Value list) {
  return list.list([](json::Value each) {
    return harden::Override{read_name<harden::Clause>(each["clause"], harden::kClauseNames),
                            each["field"].as<std::string>(), each["requested"].as<std::string>(),
                            each["effective"].as<std::string>(), each["reason"].as<std::string>()};
  });
}

void write(json::Writer& out, const std::vector<Workspace>& workspaces) {
  out.begin_array();
  for (const Workspace& each : workspaces) {
    out.begin_object().field("source", each.source).field("destination", each.destination);
    out.field("repositories", each.repositories).field("missing_targets", each.missing_targets);
    out.field("skipped", each.skipped).end_object();
  }
  out.end_array();
}

std::vector<Workspace> read_workspaces(json::Value list) {
  return list.list([](json::Value each) {
    return Workspace{each["source"].as<std::string>(), each["destination"].as<std::string>(),
                     each["repositories"].as<std::vector<std::string>>(),
                     each["missing_targets"].as<std::vector<std::string>>(),
                     each["skipped"].get<std::vector<std::string>>()};
  });
}

Report read_report(json::Value value) {
  if (const int version = value["schema_version"].as<int>(); version != kSchemaVersion) {
    value["schema_version"].fail("this release reads version {}, not {}; upgrade Cordon", kSchemaVersion, version);
  }
  return {.id = value["id"].as<std::string>(),
          .root = value["root"].as<std::string>(),
          .program = value["program"].get<std::string>(),
          .running = value["running"].get<bool>(),
          .overall = read_attempt(value),
          .attempts = value["attempts"].list(read_attempt),
          .clean_up = read_name<CleanUp>(value["clean_up"], kCleanUpNames),
          .clean_up_error = value["clean_up_error"].get<std::string>(),
          .limits = read_limits(value["limits"]),
          .contract = read_contract(value["contract"]),
          .overrides = read_overrides(value["overrides"]),
          .workspaces = read_workspaces(value["workspaces"]),
          .abridged = value["abridged"].get<bool>()};
}

}  // namespace

void write(json::Writer& out, const Limits& limits) {
  out.begin_object().field("memory_bytes", limits.memory.count).field("pids", limits.pids);
  out.field("millicpus", limits.millicpus);
  write_figure(out, "deadline_ns", limits.deadline);
  out.field("enforcement", name_of(limits.enforcement)).end_object();
}

void write(json::Writer& out, const harden::Overrides& overrides) {
  out.begin_array();
  for (const harden::Override& each : overrides) {
    out.begin_object().field("clause", name_of(each.clause)).field("field", each.field);
    out.field("requested", each.requested).field("effective", each.effective).field("reason", each.reason).end_object();
  }
  out.end_array();
}

void write(json::Writer& out, const Report& report) {
  out.begin_object().field("schema_version", kSchemaVersion).field("id", report.id).field("root", report.root);
  out.field("program", report.program).field("running", report.running);
  write_members(out, report.overall);
  out.field("clean_up", name_of(report.clean_up));
  if (!report.clean_up_error.empty()) out.field("clean_up_error", report.clean_up_error);
  out.begin_array("attempts");
  for (const Attempt& attempt : report.attempts) {
    write_members(out.begin_object(), attempt);
    out.end_object();
  }
  out.end_array();
  if (report.limits) write(out.key("limits"), *report.limits);
  if (report.contract) write(out.key("contract"), *report.contract);
  write(out.key("overrides"), report.overrides);
  write(out.key("workspaces"), report.workspaces);
  if (report.abridged) out.field("abridged", true);
  out.end_object();
}

std::string encode(const Report& report, json::Writer::Layout layout) {
  json::Writer out(layout);
  write(out, report);
  return out.take();
}

Result<Report> decode(std::string_view text) { return json::read(text, json::Mode::kStored, read_report); }

}  // namespace cordon::report
