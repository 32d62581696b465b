// What Cordon stores: the state, the run record, reports and compiled filters.

#include "store/state.h"

#include "fuzz/targets.h"
#include "report/conclude.h"
#include "report/report_json.h"
#include "report/report_text.h"
#include "seccomp/record.h"
#include "store/folder.h"
#include "support/temp_folder.h"

namespace cordon::fuzz {
namespace {

void container_state(std::string_view input) {
  const auto state = store::decode_state(input);
  if (!accepted(state)) return;
  const std::string stored = store::encode_state(*state);
  REQUIRE(store::decode_state(stored).map(store::encode_state) == stored);
  accepted(seccomp::decode(state->filter));
}

void require_round_trip(const report::Report& report) {
  const std::string line = report::encode(report);
  const auto again = report::decode(line);
  REQUIRE(again && report::encode(*again) == line && line.find('\n') == std::string::npos);
  Page page(false);
  report::show(page, report);
  report::show_list(page, {&report, 1});
  require_plain_lines(page.take() + report::summary_line(report));
}

void run_record(std::string_view input) {
  static const test::TempFolder root;
  root.write("box/cordon.record", input);
  const auto folder = store::Folder::find(root.path(), ContainerId::parse("box").value());
  REQUIRE(folder && folder->has_value());
  REQUIRE((*folder)->read_totals().size() <= report::kMostTotals);
  const auto record = (*folder)->read_record();
  if (!accepted(record)) return;
  const report::Attempt attempt = report::conclude({*record, input.size() % 2 == 0, seconds(1000)});
  REQUIRE(attempt.usage.wall_time.value_or(Duration{}) >= Duration{});
  require_round_trip({.overall = attempt});
}

// No mutation finds a checksum, so the input is also tried with its own.
void filter_record(std::string_view input) {
  accepted(seccomp::decode(input));
  accepted(seccomp::unpack(input));
  const std::string record = std::string(input) + seccomp::digest(input, "key");
  const auto filter = seccomp::unpack(record, "key");
  if (!accepted(filter)) return;
  REQUIRE(seccomp::pack(*filter, "key") == record && !seccomp::unpack(record, "another key"));
  const auto again = seccomp::decode(seccomp::encode(*filter));
  REQUIRE(again && seccomp::pack(*again, "key") == record);
}

}  // namespace

void state(std::string_view input) {
  container_state(input);
  if (const auto report = report::decode(input); accepted(report)) require_round_trip(*report);
  if (input.starts_with('{')) return;
  run_record(input);
  filter_record(input);
}

}  // namespace cordon::fuzz
