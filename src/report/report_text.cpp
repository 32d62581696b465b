#include "report/report_text.h"

namespace cordon::report {
namespace {

constexpr std::string_view kAbsent = "-";

// Two units at most, as nobody reads the nanoseconds of an hour.
std::string text_of(Duration time) {
  const int64_t step = time >= seconds(60) ? seconds(1).nanoseconds : time >= milliseconds(1) ? 1'000'000 : 1'000;
  return Duration{time.nanoseconds / step * step}.text();
}

std::string text_of(Bytes size) { return size.text(); }
std::string text_of(uint64_t count) { return std::to_string(count); }
std::string text_of(int status) { return std::to_string(status); }

template <class Figure>
Cell cell_of(const std::optional<Figure>& figure) {
  return figure ? Cell(text_of(*figure)) : Cell(kAbsent, Tone::kFaint);
}

Cell outcome_of(const Attempt& attempt, bool running = false) {
  if (running) return attempt.outcome == Outcome::kNotStarted ? "created" : "running";
  if (attempt.outcome == Outcome::kExited) return {"exited", attempt.status == 0 ? Tone::kGood : Tone::kWarning};
  const bool is_mild = attempt.outcome == Outcome::kSignaled || attempt.outcome == Outcome::kUnknown;
  return {name_of(attempt.outcome), is_mild ? Tone::kWarning : Tone::kBad};
}

std::string to_the_second(const std::string& created) { return created.substr(0, created.find('.')) + "Z"; }

void show_summary(Page& page, const Report& report) {
  const Attempt& overall = report.overall;
  std::vector<Row> rows{{"outcome", outcome_of(overall, report.running)}, {"status", cell_of(overall.status)}};
  if (!overall.detail.empty()) rows.push_back({"detail", overall.detail});
  if (!report.program.empty()) rows.push_back({"program", report.program});
  if (const auto& contract = report.contract) {
    rows.push_back({"contract", cordon::format("{}:{}:{}, for uid {}", contract->grant, contract->revision,
                                               contract->epoch, contract->caller)});
  }
  rows.push_back({"created", to_the_second(overall.created)});
  rows.push_back({"root", report.root});
  rows.push_back({"clean-up",
                  {name_of(report.clean_up), report.clean_up == CleanUp::kIncomplete ? Tone::kBad : Tone::kPlain},
                  report.clean_up_error});
  page.heading("Run " + report.id).table(rows);
}

void show_usage(Page& page, const Usage& usage, const Limits& limits) {
  LimitTexts texts = texts_of(limits);
  if (limits.enforcement == Enforcement::kCgroup) texts.cpus += limits.millicpus == 1000 ? " CPU" : " CPUs";
  page.heading("Usage").table({{"wall time", cell_of(usage.wall_time), cell_of(limits.deadline)},
                               {"CPU time", cell_of(usage.cpu_time), texts.cpus},
                               {"throttled", cell_of(usage.throttled_time)},
                               {"peak memory", cell_of(usage.peak_memory), texts.memory},
                               {"OOM kills", cell_of(usage.oom_kills)},
                               {"peak pids", cell_of(usage.peak_pids), texts.pids},
                               {"refused forks", cell_of(usage.refused_forks)}},
                              {"", "USED", "LIMIT"});
}

void show_attempts(Page& page, std::span<const Attempt> attempts) {
  std::vector<Row> rows;
  for (const Attempt& each : attempts) {
    rows.push_back({to_the_second(each.created), outcome_of(each), cell_of(each.status), cell_of(each.usage.wall_time),
                    cell_of(each.usage.cpu_time), cell_of(each.usage.peak_memory)});
  }
  page.heading("Attempts").table(rows, {"CREATED", "OUTCOME", "STATUS", "WALL", "CPU", "MEMORY"});
}

}  // namespace

std::string summary_line(const Report& report) {
  const Attempt& overall = report.overall;
  const bool is_sampled = report.limits && report.limits->enforcement == Enforcement::kWatchdog;
  return cordon::format("{}, status {}, wall {}, CPU {}, peak memory {}, attempts {}, {} limits",
                        name_of(overall.outcome), cell_of(overall.status).text, cell_of(overall.usage.wall_time).text,
                        cell_of(overall.usage.cpu_time).text, cell_of(overall.usage.peak_memory).text,
                        report.attempts.size(), is_sampled ? "sampled" : "hard");
}

std::string cpus_text(uint64_t millicpus) {
  std::string text = cordon::format("{}.{:03}", millicpus / 1000, millicpus % 1000);
  text.resize(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

LimitTexts texts_of(const Limits& limits) {
  LimitTexts texts{limits.memory.text(), text_of(limits.pids), cpus_text(limits.millicpus)};
  if (limits.enforcement == Enforcement::kCgroup) return texts;
  return {texts.memory + ", sampled", texts.pids + ", sampled", "none"};
}

// A request can be long, so each override takes three lines rather than one row.
void show(Page& page, const harden::Overrides& overrides) {
  std::vector<Row> rows;
  for (const harden::Override& each : overrides) {
    rows.push_back({{name_of(each.clause), Tone::kWarning}, {each.field + ": " + each.reason}});
    rows.push_back({"", {"  requested  " + each.requested, Tone::kFaint}});
    rows.push_back({"", "  effective  " + each.effective});
  }
  if (rows.empty()) rows.push_back({"none"});
  page.heading("Overrides").table(rows);
}

void show(Page& page, const Report& report) {
  show_summary(page, report);
  if (!report.limits) return;
  show_usage(page, report.overall.usage, *report.limits);
  if (report.attempts.size() > 1) show_attempts(page, report.attempts);
  show(page, report.overrides);
  if (report.abridged) page.line({"The report was too large to store whole, so its lists were cut.", Tone::kWarning});
}

void show_list(Page& page, std::span<const Report> reports) {
  constexpr size_t kEngineId = 64;
  constexpr size_t kShortId = 12;  // as engines print theirs
  std::vector<Row> rows;
  for (const Report& report : reports) {
    const Attempt& overall = report.overall;
    rows.push_back({report.id.size() == kEngineId ? report.id.substr(0, kShortId) : report.id,
                    to_the_second(overall.created), outcome_of(overall, report.running), cell_of(overall.status),
                    cell_of(overall.usage.wall_time), cell_of(overall.usage.peak_memory), report.program});
  }
  page.table(rows, {"ID", "CREATED", "OUTCOME", "STATUS", "WALL", "MEMORY", "PROGRAM"});
}

}  // namespace cordon::report
