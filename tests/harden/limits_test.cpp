#include "harden/limits.h"

#include "support/properties.h"
#include "support/results.h"

namespace cordon::harden {
namespace {

using test::must;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::Pair;

class LimitRule : public testing::Test {
 protected:
  Limits limits() { return must(harden_limits(asked, policy, outer, overrides)); }

  spec::Resources asked;
  policy::HostPolicy policy;
  OuterLimits outer{.host_cpus = 16};
  Overrides overrides;
};

TEST_F(LimitRule, NoRequestZeroAndMinusOneMeanTheCeiling) {
  for (const std::optional<int64_t> request : {std::optional<int64_t>(), {0}, {-1}}) {
    asked.memory_limit = asked.pids_limit = asked.cpu_quota = request;
    const Limits effective = limits();
    EXPECT_EQ(effective.memory, gibibytes(4));
    EXPECT_EQ(effective.pids, 4096U);
    EXPECT_EQ(effective.cpu_quota_us, 400'000U);
    EXPECT_THAT(effective.memory_ceiling_origin, HasSubstr("/etc/cordon/host-policy.json"));
  }
  EXPECT_EQ(overrides.size(), 3U);  // only -1 asked for something
}

TEST_F(LimitRule, AParentAndTheHostBindToo) {
  outer = {.memory = mebibytes(100), .pids = 50, .host_cpus = 2};
  EXPECT_EQ(limits().memory, mebibytes(100));
  EXPECT_EQ(limits().pids, 50U);
  EXPECT_EQ(limits().cpu_quota_us, 200'000U);
  outer.millicpus = 500;
  EXPECT_EQ(limits().cpu_quota_us, 50'000U);
}

TEST_F(LimitRule, APeriodIsKeptUpToTheKernelsLongestAndThenShortenedAtTheSameShare) {
  asked.cpu_quota = 500'000;
  asked.cpu_period = 1'000'000;
  EXPECT_EQ(limits().cpu_quota_us, 500'000U);
  EXPECT_EQ(limits().cpu_period_us, 1'000'000U);
  asked.cpu_quota = 1'000'000;
  asked.cpu_period = 2'000'000;
  EXPECT_EQ(limits().cpu_quota_us, 50'000U);
  EXPECT_EQ(limits().cpu_period_us, 100'000U);
  EXPECT_EQ(must(harden_update(limits(), {.cpu_quota = 400'000}, policy, outer, overrides)).cpu_quota_us, 20'000U);
  EXPECT_EQ(must(harden_update(limits(), {}, policy, outer, overrides)).cpu_quota_us, 50'000U);
}

TEST_F(LimitRule, UnifiedKeysLiftNothing) {
  asked.unified = {{"memory.max", "max"}, {"cpu.max", "50000 50000"}, {"memory.oom.group", "1"},
                   {"memory.high", "1M"}, {"cgroup.procs", "1"},      {"hugetlb./../../memory.max", "max"}};
  const Limits effective = limits();
  EXPECT_EQ(effective.memory, gibibytes(4));
  EXPECT_EQ(effective.cpu_quota_us, effective.cpu_period_us);
  EXPECT_THAT(effective.tuning.unified, ElementsAre(Pair("memory.high", "1M")));
  EXPECT_EQ(overrides.size(), 4U);
  asked.memory_limit = mebibytes(8).count;
  EXPECT_EQ(limits().memory, mebibytes(8));
}

TEST_F(LimitRule, AnUpdateKeepsWhatItLeavesAtZeroAndIsClamped) {
  asked.memory_limit = mebibytes(64).count;
  asked.cpu_quota = 50'000;
  const spec::Resources update{.memory_limit = 0, .cpu_quota = 0, .pids_limit = 1'000'000};
  const Limits updated = must(harden_update(limits(), update, policy, outer, overrides));
  EXPECT_EQ(updated.memory, mebibytes(64));
  EXPECT_EQ(updated.cpu_quota_us, 50'000U);
  EXPECT_EQ(updated.pids, 4096U);
  EXPECT_THAT(overrides, ElementsAre(Field(&Override::field, "linux.resources.pids.limit")));
}

TEST_F(LimitRule, AnUpdateKeepsAQuotaThatIsNoWholeNumberInItsPeriod) {
  asked.cpu_quota = 1;
  asked.cpu_period = 3;
  const Limits updated = must(harden_update(limits(), {.pids_limit = 5}, policy, outer, overrides));
  EXPECT_EQ(updated.cpu_quota_us, 33'333U);
  EXPECT_EQ(must(harden_update(updated, {.cpu_quota = 2}, policy, outer, overrides)).cpu_quota_us, 66'666U);
  EXPECT_LT(must(harden_update(updated, {.cpu_period = 100'000}, policy, outer, overrides)).cpu_quota_us, 33'333U);
}

TEST_F(LimitRule, AnUpdateComparesItsTwoQuotasInThePeriodInForce) {
  asked.cpu_period = 1000;
  const spec::Resources update{.cpu_quota = 40'000, .unified = {{"cpu.max", "50000 100000"}}};
  EXPECT_EQ(must(harden_update(limits(), update, policy, outer, overrides)).cpu_quota_us, 50'000U);
}

TEST_F(LimitRule, AQuotaJustOverTheCeilingIsCut) {
  policy.ceilings.millicpus = 1001;
  asked.cpu_quota = 100'099;
  asked.cpu_period = 99'999;
  EXPECT_EQ(limits().cpu_quota_us, 100'100U);
  EXPECT_EQ(limits().cpu_period_us, 100'000U);
}

TEST_F(LimitRule, ATabDoesNotHideAHighWeight) {
  asked.unified = {{"io.weight", "8:0\t10000 70"}, {"io.bfq.weight", "8:0 70"}};
  EXPECT_THAT(limits().tuning.unified, ElementsAre(Pair("io.bfq.weight", "8:0 70")));
}

TEST_F(LimitRule, NoRequestExceedsACeilingAndATighterOneIsNeverLooser) {
  const auto share = [](const Limits& of) {
    return static_cast<double>(of.cpu_quota_us) / static_cast<double>(of.cpu_period_us);
  };
  EXPECT_TRUE(test::always([&](int64_t request, uint64_t period, uint8_t shift) {
    asked.cpu_period = period >> (shift % 64);
    asked.memory_limit = asked.pids_limit = asked.cpu_quota = request >> (shift % 64);
    const Limits loose = limits();
    RC_ASSERT(loose.memory <= gibibytes(4) && loose.pids <= 4096U && share(loose) <= 4.0001);
    asked.memory_limit = asked.pids_limit = asked.cpu_quota = std::max<int64_t>(*asked.pids_limit / 2, 1);
    const Limits tight = limits();
    RC_ASSERT(tight.memory <= loose.memory && tight.pids <= loose.pids && share(tight) <= share(loose));
  }));
}

}  // namespace
}  // namespace cordon::harden
