// The commands that look back at runs: report, audit and clean.
#include <algorithm>
#include <array>

#include "cli/cordon_command.h"
#include "cli/entry.h"
#include "ops/clean.h"
#include "ops/history.h"
#include "report/report_json.h"
#include "report/report_text.h"
#include "sys/colour.h"
#include "sys/file.h"
#include "sys/places.h"

namespace cordon::cli {
namespace {

constexpr int kSchemaVersion = 1;
constexpr size_t kListed = 20;

constexpr Flag kJson{"json", 0, "", "Print JSON"};
constexpr Flag kLast{"last", 0, "", "The newest run, in place of ID"};
constexpr Flag kRoot{"root", 0, "FOLDER", "Also search this state folder"};
constexpr auto kReportFlags =
    std::to_array<Flag>({kLast, {"all", 'a', "", "List every stored run, not only the newest"}, kJson});
constexpr auto kAuditFlags = std::to_array<Flag>({kLast, kJson});
constexpr auto kCleanFlags = std::to_array<Flag>({{"dry-run", 'n', "", "Remove nothing"}, kRoot, kJson});

ops::Context own_context() {
  return {.root = sys::state_folder(), .on_warning = [](std::string_view message) {
            std::ignore = sys::write_all(sys::BorrowedFd(STDERR_FILENO), "cordon: " + printable(message) + "\n");
          }};
}

// Prints the form that was asked for.
template <class Write, class Show>
Result<> answer(const Arguments& arguments, Write write_json, Show show) {
  if (arguments.has(kJson.name)) {
    json::Writer out(json::Writer::Layout::kIndented);
    write_json(out);
    return print(out.take() + "\n");
  }
  Page page(sys::wants_colour(STDOUT_FILENO));
  show(page);
  return print(page.take());
}

json::Writer& begin_document(json::Writer& out) { return out.begin_object().field("schema_version", kSchemaVersion); }

Result<std::vector<report::Report>> chosen_runs(const Arguments& arguments) {
  const std::vector<std::string>& operands = arguments.operands();
  if (arguments.has(kLast.name) == !operands.empty() || (!operands.empty() && operands.front().empty())) {
    return usage_error(fail("give either an ID or --last"));
  }
  return ops::find_runs(own_context(), operands.empty() ? "" : operands.front());
}

Result<> list_reports(const Arguments& arguments) {
  TRY_ASSIGN(const auto all, ops::list_reports(own_context()));
  const auto listed = std::span(all).first(arguments.has("all") ? all.size() : std::min(all.size(), kListed));
  const auto write = [&](json::Writer& out) {
    begin_document(out).field("total", all.size()).begin_array("reports");
    for (const report::Report& each : listed) report::write(out, each);
    out.end_array().end_object();
  };
  return answer(arguments, write, [&](Page& page) {
    report::show_list(page, listed);
    if (all.empty()) page.line("No run has left a report for this user.");
    if (const size_t more = all.size() - listed.size(); more > 0) {
      page.line({cordon::format("{} more; --all lists them.", more), Tone::kFaint});
    }
  });
}

Result<int> run_report(const Arguments& arguments) {
  if (arguments.operands().empty() && !arguments.has(kLast.name)) {
    TRY(list_reports(arguments));
    return 0;
  }
  if (arguments.has("all")) return usage_error(fail("--all is for the list; leave out the ID and --last"));
  TRY_ASSIGN(const auto runs, chosen_runs(arguments));
  TRY(answer(
      arguments, [&](json::Writer& out) { report::write(out, runs.front()); },
      [&](Page& page) { report::show(page, runs.front()); }));
  return 0;
}

std::string_view name_of(survey::Novelty::Kind kind) { return survey::Novelty::kKindNames[static_cast<size_t>(kind)]; }

void write_audit(json::Writer& out, const ops::Audit& audit) {
  begin_document(out).field("id", audit.id).field("running", audit.running).field("abridged", audit.abridged);
  out.field("searched", audit.searched).begin_array("findings");
  for (const survey::Novelty& each : audit.findings) {
    out.begin_object().field("kind", name_of(each.kind)).field("path", each.path);
    out.field("reason", each.reason).end_object();
  }
  out.end_array().end_object();
}

void show_audit(Page& page, const ops::Audit& audit) {
  std::vector<Row> rows;
  rows.reserve(audit.findings.size());
  for (const survey::Novelty& each : audit.findings) {
    rows.push_back({{name_of(each.kind), Tone::kBad}, each.path, {each.reason, Tone::kFaint}});
  }
  page.heading("Audit of " + audit.id).table(rows);
  if (!rows.empty()) {
    page.line("Look at these, or remove them, before you run git there.");
  } else if (audit.searched.empty()) {
    page.line("It had no writable folder of the host's.");
  } else {
    page.line({"Nothing that git would trust is new in " + join(audit.searched, ", "), Tone::kGood});
  }
  if (audit.running) page.line({"It is still running, and can make more.", Tone::kWarning});
  if (audit.abridged) {
    page.line({"Its report was abridged: older repositories may be listed, and named paths missed.", Tone::kWarning});
  }
}

Result<int> run_audit(const Arguments& arguments) {
  TRY_ASSIGN(const auto runs, chosen_runs(arguments));
  const ops::Audit audit = ops::audit(runs);
  TRY(answer(
      arguments, [&](json::Writer& out) { write_audit(out, audit); }, [&](Page& page) { show_audit(page, audit); }));
  return audit.findings.empty() && !audit.abridged ? 0 : 1;
}

std::string_view name_of(ops::Leftover::Action action) {
  return ops::Leftover::kActionNames[static_cast<size_t>(action)];
}

void write_leftovers(json::Writer& out, const std::vector<ops::Leftover>& leftovers) {
  begin_document(out).begin_array("leftovers");
  for (const ops::Leftover& each : leftovers) {
    out.begin_object().field("kind", ops::Leftover::kKindNames[static_cast<size_t>(each.kind)]);
    out.field("path", each.path).field("action", name_of(each.action)).field("reason", each.reason).end_object();
  }
  out.end_array().end_object();
}

void show_leftovers(Page& page, const std::vector<ops::Leftover>& leftovers) {
  constexpr std::array kTones{Tone::kGood, Tone::kWarning, Tone::kPlain, Tone::kBad};
  std::vector<Row> rows;
  rows.reserve(leftovers.size());
  for (const ops::Leftover& each : leftovers) {
    rows.push_back({{name_of(each.action), kTones[static_cast<size_t>(each.action)]}, each.path, each.reason});
  }
  page.table(rows);
  if (rows.empty()) page.line("Nothing was left behind.");
}

Result<int> run_clean(const Arguments& arguments) {
  ops::Context context = own_context();
  if (const std::string root = arguments.value(kRoot.name); !root.empty()) {
    TRY_ASSIGN(context.root, absolute_path(root));
  }
  TRY_ASSIGN(const auto leftovers, ops::clean(context, arguments.has("dry-run")));
  TRY(answer(
      arguments, [&](json::Writer& out) { write_leftovers(out, leftovers); },
      [&](Page& page) { show_leftovers(page, leftovers); }));
  return std::ranges::count(leftovers, ops::Leftover::Action::kFailed, &ops::Leftover::action) == 0 ? 0 : 125;
}

}  // namespace

constexpr Command kReport{
    "report", "Show what became of a run, or list the runs.", {kReportFlags, "[ID]", 0, 1}, run_report};
constexpr Command kAudit{"audit",
                         "List what a run left in its writable folders that git would trust.",
                         {kAuditFlags, "[ID]", 0, 1},
                         run_audit};
constexpr Command kClean{"clean", "Remove what a crash left.", {kCleanFlags, "", 0, 0}, run_clean};

}  // namespace cordon::cli
