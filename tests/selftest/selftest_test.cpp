#include <algorithm>
#include <set>

#include "harden/override.h"
#include "selftest/doctor.h"
#include "selftest/verdict.h"
#include "support/results.h"

namespace cordon::selftest {
namespace {

using testing::HasSubstr;

const Probe& probe(std::string_view name) { return *std::ranges::find(probes(), name, &Probe::name); }

Verdict verdict(std::string_view name, const Ending& inside, const std::string& control_word = "through") {
  const Ending control{0, cordon::format("{} {} x\n", name, control_word)};
  return judge(probe(name), {inside}, {control}).verdict;
}

TEST(Confirm, EveryClauseHasAProbeAndEveryProbeItsOwnName) {
  std::set<std::string_view> clauses;
  std::set<std::string_view> names;
  for (const Probe& each : probes()) {
    clauses.insert(each.clause);
    EXPECT_TRUE(names.insert(each.name).second) << each.name;
  }
  EXPECT_THAT(clauses, testing::IsSupersetOf(harden::kClauseNames));
}

TEST(Confirm, AProbeHoldsOnlyWhenItsControlGetsThrough) {
  EXPECT_EQ(verdict("port", {0, "port stopped x\n"}), Verdict::kHeld);
  EXPECT_EQ(verdict("port", {0, "port stopped x\n"}, "stopped"), Verdict::kUnproven);
  EXPECT_EQ(verdict("port", {0, "port through x\n"}, "stopped"), Verdict::kBreached);
  EXPECT_EQ(verdict("port", {0, "port broken x\n"}), Verdict::kNotRun);
}

TEST(Confirm, AStatusAloneProvesNothing) {
  EXPECT_EQ(verdict("deadline", {123, "deadline began\n"}), Verdict::kHeld);
  EXPECT_EQ(verdict("deadline", {123}), Verdict::kNotRun);
  EXPECT_EQ(verdict("deadline", {123, "deadline began\ndeadline through x\n"}), Verdict::kBreached);
  EXPECT_EQ(verdict("memory", {137, "memory began\n"}), Verdict::kBreached);
  EXPECT_EQ(verdict("bad-deadline", {125, "", "no cgroup"}), Verdict::kNotRun);
  EXPECT_EQ(verdict("bad-deadline", {125, "", "process.env.CORDON_DEADLINE: no"}), Verdict::kHeld);
}

TEST(Confirm, AClauseNeedsOneProbeThatHeld) {
  const Judgement unproven{&probe("port"), Verdict::kUnproven};
  EXPECT_TRUE(is_confirmed({unproven, {&probe("abstract-socket"), Verdict::kHeld}}));
  EXPECT_FALSE(is_confirmed({unproven, {&probe("pids"), Verdict::kHeld}}));
  EXPECT_FALSE(is_confirmed({}));
}

TEST(Doctor, TheKernelMustBe512OrLater) {
  for (const char* release : {"5.12.0", "5.12-rc1", "6.1.0-18-amd64", "10.0"}) {
    EXPECT_EQ(judge_release(release).health, Health::kOk) << release;
  }
  for (const char* release : {"5.11.22", "5.4.0-150-generic", "4.19.0", ""}) {
    EXPECT_EQ(judge_release(release).health, Health::kFailed) << release;
  }
}

TEST(Doctor, AppArmorIsNamedOnlyWhenItIsTheCause) {
  const Check restricted = judge_user_namespaces({.error = EPERM, .apparmor_restricts = true, .needed = true});
  EXPECT_EQ(restricted.health, Health::kFailed);
  EXPECT_THAT(restricted.detail, HasSubstr("AppArmor"));
  EXPECT_EQ(judge_user_namespaces({.apparmor_restricts = true, .needed = true}).health, Health::kOk);
  const Check switched_off = judge_user_namespaces({.error = ENOSPC});
  EXPECT_EQ(switched_off.health, Health::kWarning);
  EXPECT_THAT(switched_off.remedy, HasSubstr("max_user_namespaces"));
}

}  // namespace
}  // namespace cordon::selftest
