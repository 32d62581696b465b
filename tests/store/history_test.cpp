#include "store/history.h"

#include <sys/stat.h>

#include <thread>

#include "report/conclude.h"
#include "support/results.h"
#include "support/temp_folder.h"

namespace cordon::store {
namespace {

using report::CleanUp;
using report::Outcome;
using report::Report;
using test::error_of;
using test::must;

Report run_named(std::string id, Outcome outcome = Outcome::kExited, CleanUp clean_up = CleanUp::kComplete) {
  Report report{.id = std::move(id), .root = "/run/cordon", .overall = {.created = "2027"}, .clean_up = clean_up};
  report::set_only_attempt(report, {outcome});
  return report;
}

class HistoryTest : public testing::Test {
 protected:
  test::TempFolder folder;
  History history{folder.path()};
};

TEST_F(HistoryTest, KeepsTheFirstEndingAndTheLastCleanUp) {
  must(history.add(run_named("a", Outcome::kUnknown, CleanUp::kPending)));
  must(history.add(run_named("a", Outcome::kDeadline, CleanUp::kIncomplete)));
  must(history.add(run_named("a", Outcome::kUnknown, CleanUp::kComplete)));
  must(history.add(run_named("a", Outcome::kUnknown, CleanUp::kPending)));
  must(history.add(run_named("ba")));
  const auto reports = must(history.read("a"));
  ASSERT_EQ(reports.size(), 1U);
  EXPECT_EQ(reports[0].overall.outcome, Outcome::kDeadline);
  EXPECT_EQ(reports[0].clean_up, CleanUp::kComplete);
}

TEST_F(HistoryTest, ALineThatWasCutShortHarmsNoOther) {
  must(history.add(run_named("a")));
  must(history.add(run_named("b")));
  const std::string file = folder.path("reports/current.jsonl");
  ASSERT_EQ(::truncate(file.c_str(), std::ssize(folder.read("reports/current.jsonl")) - 2), 0);
  must(history.add(run_named("c")));
  EXPECT_THAT(must(history.read("")),
              testing::ElementsAre(testing::Field(&Report::id, "a"), testing::Field(&Report::id, "c")));
}

TEST_F(HistoryTest, DropsTheOldestAndForgetsRootsThatAreGone) {
  const History small(folder.path(), kibibytes(4));
  must(small.note_root(folder.path()));
  must(small.note_root(folder.path("gone")));
  EXPECT_EQ(must(small.roots()).size(), 2U);
  for (int index = 0; index < 200; ++index) must(small.add(run_named(std::to_string(index))));
  const auto reports = must(small.read(""));
  EXPECT_THAT(reports.size(), testing::AllOf(testing::Ge(10U), testing::Le(30U)));
  EXPECT_EQ(reports.back().id, "199");
  EXPECT_THAT(must(small.roots()), testing::ElementsAre(folder.path()));
}

TEST_F(HistoryTest, ConcurrentWritersLoseNothingAcrossARetirement) {
  const History small(folder.path(), kibibytes(150));
  {
    std::vector<std::jthread> writers(8);
    for (size_t writer = 0; writer < writers.size(); ++writer) {
      writers[writer] = std::jthread([&small, writer] {
        for (int index = 0; index < 100; ++index)
          EXPECT_TRUE(small.add(run_named(cordon::format("{}-{}", writer, index))));
      });
    }
  }
  EXPECT_NE(folder.read("reports/previous.jsonl"), "");
  EXPECT_EQ(must(small.read("")).size(), 800U);
}

TEST_F(HistoryTest, AbridgesAHugeReport) {
  Report report = run_named("a");
  report.workspaces = {{"/work", "/work", std::vector<std::string>(30'000, std::string(100, 'x'))}};
  report.overrides = {{.requested = std::string(1 << 20, 'y')}};
  must(history.add(report));
  EXPECT_LE(folder.read("reports/current.jsonl").size(), History::kLargestReport.count + 2);
  const Report stored = must(history.read("a")).at(0);
  EXPECT_TRUE(stored.abridged);
  EXPECT_EQ(stored.workspaces.at(0).source, "/work");
  EXPECT_EQ(stored.overrides.size(), 1U);
}

TEST_F(HistoryTest, RefusesAFileThatOthersCouldWrite) {
  must(history.add(run_named("a")));
  ASSERT_EQ(::chmod(folder.path("reports/current.jsonl").c_str(), 0666), 0);
  EXPECT_THAT(error_of(history.read("")), testing::HasSubstr("mode 0600"));
  EXPECT_THAT(error_of(history.add(run_named("b"))), testing::HasSubstr("mode 0600"));
}

}  // namespace
}  // namespace cordon::store
