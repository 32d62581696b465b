#include <algorithm>

#include "base/page.h"
#include "base/path.h"
#include "cli/cordon_command.h"
#include "cli/entry.h"
#include "json/writer.h"
#include "report/run_record.h"
#include "selftest/confirm.h"
#include "selftest/doctor.h"
#include "sys/colour.h"
#include "sys/executable.h"

namespace cordon::cli {
namespace {

using selftest::Check;
using selftest::Health;
using selftest::Judgement;
using selftest::Verdict;

constexpr Flag kDoctorFlags[] = {
    {"json", 0, "", "Print JSON"},
    {"require", 0, "hard", "Exit with 125 unless runs with hard limits can start"},
};

constexpr Flag kConfirmFlags[] = {
    {"json", 0, "", "Print JSON"},
    {"engine", 0, "docker|podman", "Run the probes through this engine, with --privileged"},
    {"runtime", 0, "PATH|NAME", "Probe this runtime instead of Cordon's"},
};

json::Writer begin_answer(bool ok, const std::vector<std::string>& problems) {
  json::Writer out(json::Writer::Layout::kIndented);
  out.begin_object().field("schema_version", 1).field("ok", ok).field("problems", problems);
  return out;
}

std::string_view name_of(Health health) { return selftest::kHealthNames[static_cast<size_t>(health)]; }
std::string_view name_of(Verdict verdict) { return selftest::kVerdictNames[static_cast<size_t>(verdict)]; }

std::string diagnosis_json(const std::vector<Check>& checks, const std::vector<std::string>& problems) {
  json::Writer out = begin_answer(problems.empty(), problems);
  out.begin_array("checks");
  for (const Check& check : checks) {
    out.begin_object().field("name", check.name).field("status", name_of(check.health)).field("detail", check.detail);
    if (check.health != Health::kOk) out.field("remedy", check.remedy);
    out.end_object();
  }
  return out.end_array().end_object().take() + "\n";
}

std::string diagnosis_text(const std::vector<Check>& checks, bool ok) {
  constexpr Tone kTones[] = {Tone::kGood, Tone::kWarning, Tone::kBad};
  std::vector<Row> rows;
  for (const Check& check : checks) {
    rows.push_back({{name_of(check.health), kTones[static_cast<size_t>(check.health)]}, check.name, check.detail});
    if (check.health != Health::kOk) rows.push_back({"", "", {"remedy: " + check.remedy, Tone::kStrong}});
  }
  const Cell conclusion = ok ? Cell("Hard limits can be enforced. `cordon confirm` tests every clause.", Tone::kGood)
                             : Cell("Hard limits cannot be enforced.", Tone::kBad);
  return Page(sys::wants_colour(STDOUT_FILENO)).table(rows).line("").line(conclusion).take();
}

Result<int> run_doctor(const Arguments& arguments) {
  const bool required = arguments.has("require");
  if (required && arguments.value("require") != "hard") return usage_error(fail("--require takes only \"hard\""));
  std::vector<Check> checks;
  std::vector<std::string> problems;
  for (const auto group : {selftest::check_kernel, selftest::check_limits, selftest::check_settings}) {
    for (const Check& check : group()) {
      checks.push_back(check);
      if (check.health == Health::kFailed) problems.push_back(check.name + ": " + check.detail + "; " + check.remedy);
    }
  }
  TRY(print(arguments.has("json") ? diagnosis_json(checks, problems) : diagnosis_text(checks, problems.empty())));
  return required && !problems.empty() ? report::kStatusFailure : 0;
}

Result<selftest::Subject> find_subject(const Arguments& arguments) {
  selftest::Subject subject{arguments.value("runtime"), arguments.value("engine")};
  if (arguments.has("engine") && subject.engine != "docker" && subject.engine != "podman") {
    return usage_error(fail("unknown engine {}; give docker or podman", quote(subject.engine)));
  }
  if (!arguments.has("runtime")) {
    subject.runtime =
        subject.engine.empty() ? path::join(path::parent(sys::program_path()), "cordon-runtime") : "cordon";
  } else if (subject.runtime.empty()) {
    return usage_error(fail("--runtime is empty; give a program or its name"));
  } else if (subject.runtime.find('/') != std::string::npos) {
    TRY_ASSIGN(subject.runtime, absolute_path(subject.runtime));
  }
  return subject;
}

std::string confirmation_json(const selftest::Subject& subject, const std::vector<Judgement>& judgements, bool ok) {
  std::vector<std::string> problems;
  for (const Judgement& each : judgements) {
    if (ok || each.verdict == Verdict::kHeld) continue;
    problems.push_back(
        cordon::format("{}: {} {}: {}", each.probe->clause, each.probe->name, name_of(each.verdict), each.detail));
  }
  json::Writer out = begin_answer(ok, problems);
  out.field("runtime", subject.runtime);
  if (!subject.engine.empty()) out.field("engine", subject.engine);
  out.begin_array("probes");
  for (const Judgement& each : judgements) {
    out.begin_object().field("clause", each.probe->clause).field("name", each.probe->name);
    out.field("tries", each.probe->tries).field("status", name_of(each.verdict));
    out.field("detail", each.detail).field("control", each.control).end_object();
  }
  return out.end_array().end_object().take() + "\n";
}

std::string confirmation_text(const selftest::Subject& subject, const std::vector<Judgement>& judgements, bool ok) {
  constexpr Tone kTones[] = {Tone::kGood, Tone::kWarning, Tone::kBad, Tone::kBad};
  std::vector<Row> rows;
  std::string_view previous;
  for (const Judgement& each : judgements) {
    std::string detail = each.verdict == Verdict::kNotRun && each.detail == previous ? "the same" : each.detail;
    if (each.verdict == Verdict::kUnproven) detail += "; but outside too: " + each.control;
    previous = each.detail;
    rows.push_back({{name_of(each.verdict), kTones[static_cast<size_t>(each.verdict)]},
                    each.probe->clause,
                    each.probe->tries,
                    {detail, Tone::kFaint}});
  }
  const std::string conclusion =
      cordon::format("{}: {} of {} probes held under {}{}{}.", ok ? "Confirmed" : "NOT confirmed",
                     std::ranges::count(judgements, Verdict::kHeld, &Judgement::verdict), judgements.size(),
                     subject.runtime, subject.engine.empty() ? "" : " through ", subject.engine);
  Page page(sys::wants_colour(STDOUT_FILENO));
  page.table(rows, {"RESULT", "CLAUSE", "THE PROBE TRIES TO", "WHAT HAPPENED"});
  return page.line("").line({conclusion, ok ? Tone::kGood : Tone::kBad}).take();
}

Result<int> run_confirm(const Arguments& arguments) {
  TRY_ASSIGN(const selftest::Subject subject, find_subject(arguments));
  TRY_ASSIGN(const std::vector<Judgement> judgements, selftest::confirm(subject));
  const bool ok = selftest::is_confirmed(judgements);
  TRY(print((arguments.has("json") ? confirmation_json : confirmation_text)(subject, judgements, ok)));
  return ok ? 0 : 1;
}

}  // namespace

constinit const Command kDoctor{
    "doctor", "Check what this host offers, and start nothing.", {kDoctorFlags}, run_doctor};
constinit const Command kCheck{"check", "The same as doctor.", {kDoctorFlags}, run_doctor};
constinit const Command kConfirm{"confirm", "Test every clause with real probes.", {kConfirmFlags}, run_confirm};

}  // namespace cordon::cli
