#include "report/conclude.h"
#include "report/report_json.h"
#include "report/report_text.h"
#include "support/results.h"
#include "sys/file.h"

namespace cordon::report {
namespace {

using test::error_of;
using test::must;
using testing::ElementsAre;
using testing::HasSubstr;

std::string version_1() {
  return must(sys::read_file(sys::kCwd, CORDON_SOURCE_DIR "/tests/report/report_version_1.json"));
}

std::string replaced(std::string text, std::string_view old, std::string_view with) {
  return text.replace(text.find(old), old.size(), with);
}

// Every later release must pass this with the file as it is.
TEST(ReportJson, ReadsVersion1) {
  const Report report = must(decode(version_1()));
  EXPECT_EQ(report.id, "build-7");
  EXPECT_EQ(report.overall.outcome, Outcome::kMemoryLimit);
  EXPECT_EQ(report.overall.status, 124);
  EXPECT_EQ(report.overall.usage.wall_time, milliseconds(2500));
  EXPECT_EQ(report.overall.usage.peak_memory, mebibytes(64));
  EXPECT_EQ(report.clean_up, CleanUp::kIncomplete);
  EXPECT_EQ(report.attempts.at(0).status, std::nullopt);
  EXPECT_EQ(report.attempts.at(0).usage.cpu_time, std::nullopt);
  EXPECT_EQ(report.limits->deadline, seconds(3600));
  EXPECT_EQ(report.overrides.at(0).clause, harden::Clause::kRoot);
  EXPECT_THAT(report.workspaces.at(0).missing_targets, ElementsAre(".githooks"));
}

TEST(ReportJson, WritesAllThatItReads) {
  const auto squeezed = [](std::string text) {
    std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
    return text;
  };
  EXPECT_EQ(squeezed(encode(must(decode(version_1())))), squeezed(version_1()));
}

TEST(ReportJson, IgnoresNewKeysAndRefusesALaterVersion) {
  EXPECT_EQ(must(decode(replaced(version_1(), "{", R"({"novel": [1],)"))).id, "build-7");
  EXPECT_THAT(error_of(decode(replaced(version_1(), ": 1,", ": 2,"))), HasSubstr("upgrade Cordon"));
  EXPECT_THAT(error_of(decode(replaced(version_1(), "memory-limit", "fine"))), HasSubstr("outcome"));
}

TEST(ReportJson, KeepsAnyPathOnOneLine) {
  Report report = must(decode(version_1()));
  report.workspaces[0].source = "/a\n\"\xff";
  EXPECT_EQ(encode(report).find('\n'), std::string::npos);
  EXPECT_EQ(must(decode(encode(report))).workspaces[0].source, "/a\n\"\xff");
}

TEST(Conclude, BelievesTheEndingAndNotTheStatus) {
  const Attempt own = conclude({.record = {.progress = {10, 0, 30, Ending::kExited, 123}}});
  EXPECT_EQ(own.outcome, Outcome::kExited);
  EXPECT_EQ(own.usage.wall_time, Duration{20});
  EXPECT_EQ(conclude({.record = {.progress = {10, 0, 30, Ending::kDeadline, 123}}}).outcome, Outcome::kDeadline);
  EXPECT_EQ(conclude({.record = {.progress = {10, 0, 30, Ending::kFailed, 125}}}).outcome, Outcome::kFailed);
  EXPECT_EQ(conclude({.record = {.progress = {0, 0, 30, Ending::kFailed, 125}}}).outcome, Outcome::kNotStarted);
}

TEST(Conclude, GivesNoWallTimeForADamagedRecord) {
  EXPECT_EQ(conclude({.record = {.progress = {INT64_MIN, 0, 30, Ending::kExited}}}).usage.wall_time, std::nullopt);
}

TEST(Conclude, ClaimsOnlyWhatIsKnownOfAKilledGuardian) {
  Evidence evidence{.record = {.progress = {.started_at = 10, .deadline_at = 20}}, .now = {99}};
  EXPECT_EQ(conclude(evidence).outcome, Outcome::kUnknown);
  EXPECT_EQ(conclude(evidence).status, std::nullopt);
  EXPECT_EQ(conclude(evidence).usage.wall_time, std::nullopt);
  evidence.record.killed_at = 15;
  EXPECT_EQ(conclude(evidence).outcome, Outcome::kSignaled);
  EXPECT_EQ(conclude(evidence).usage.wall_time, Duration{5});
  evidence.usage.oom_kills = 1;
  evidence.memory_limit = mebibytes(64);
  EXPECT_EQ(conclude(evidence).outcome, Outcome::kOutOfMemory);
  evidence.usage.peak_memory = mebibytes(32);
  EXPECT_EQ(conclude(evidence).outcome, Outcome::kOutOfMemory);
  evidence.usage.peak_memory = mebibytes(64);
  EXPECT_EQ(conclude(evidence).outcome, Outcome::kMemoryLimit);
}

TEST(Conclude, LeavesOutWhatMayBeSecret) {
  EXPECT_EQ(program_name("/bin/sh"), "/bin/sh");
  EXPECT_EQ(program_name("mysql -psecret"), "mysql...");
  EXPECT_EQ(program_name("TOKEN=secret"), "TOKEN...");
  EXPECT_EQ(not_started({"exec: \"TOKEN=secret\": not found", 0, 127}).detail, "the program was not found");
}

TEST(AddAttempt, AddsTimesAndKeepsPeaksAndAFailedCleanUp) {
  const Report first = must(decode(version_1()));
  Report second = first;
  set_only_attempt(second, {Outcome::kExited, 0, "", "", {.wall_time = seconds(1), .peak_memory = mebibytes(1)}});
  second.clean_up = CleanUp::kComplete;
  Report sum;
  add_attempt(sum, first);
  add_attempt(sum, second);
  EXPECT_EQ(sum.overall.outcome, Outcome::kExited);
  EXPECT_EQ(sum.overall.usage.wall_time, milliseconds(3500));
  EXPECT_EQ(sum.overall.usage.peak_memory, mebibytes(64));
  EXPECT_EQ(sum.attempts.size(), 2U);
  EXPECT_EQ(sum.clean_up, CleanUp::kIncomplete);
}

TEST(Page, AlignsByCharactersAndEscapesUsersText) {
  EXPECT_EQ(Page(false).table({{"é", "1"}, {"a\nb", "\x1b[2J"}, {"x", ""}}).take(),
            "é       1\na\\x0ab  \\x1b[2J\nx\n");
  EXPECT_EQ(Page(true).table({{{"a", Tone::kBad}, "1"}, {"bb", "2"}}).take(), "\x1b[31ma\x1b[0m   1\nbb  2\n");
}

TEST(ReportText, ShowsUseBesideLimits) {
  Page page(false);
  show(page, must(decode(version_1())));
  const std::string text = page.take();
  EXPECT_THAT(text, HasSubstr("  wall time      2s500ms  1h\n  CPU time       3s       1.5 CPUs\n"));
  EXPECT_THAT(text, HasSubstr("remove the cgroup: it is busy"));
}

}  // namespace
}  // namespace cordon::report
