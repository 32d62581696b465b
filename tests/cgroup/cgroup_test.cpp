#include "cgroup/settings.h"
#include "cgroup/systemd.h"
#include "support/results.h"
#include "support/temp_folder.h"

namespace cordon::cgroup {
namespace {

using test::error_of;
using test::must;
using testing::HasSubstr;

const harden::Limits kLimits{mebibytes(64), 10, 50'000, 100'000};

// A folder stands in for a v2 cgroup.
class StandIn : public testing::Test {
 protected:
  StandIn() {
    for (const char* name : {"pids.max", "memory.max", "memory.swap.max", "cpu.max", "cpu.weight", "io.max"})
      folder.write(name, "");
  }

  test::TempFolder folder;
  Location location{{{"", folder.path()}}};
  Files files{location};
};

TEST_F(StandIn, LimitsCountTheGuardianAndForbidSwap) {
  must(write_limits(files, kLimits));
  EXPECT_EQ(folder.read("pids.max"), "10");
  EXPECT_EQ(folder.read("memory.max"), "67108864");
  EXPECT_EQ(folder.read("memory.swap.max"), "0");
  EXPECT_EQ(folder.read("cpu.max"), "50000 100000");
}

TEST_F(StandIn, TheReadBackNoticesEachLiftedLimit) {
  for (const char* name : {"pids.max", "memory.max", "memory.swap.max", "cpu.max"}) {
    must(write_limits(files, kLimits));
    EXPECT_TRUE(verify_limits(files, kLimits));
    folder.write(name, "max\n");
    EXPECT_THAT(error_of(verify_limits(files, kLimits)), HasSubstr(name));
    folder.write(name, "");
  }
}

TEST_F(StandIn, TuningIsTranslated) {
  must(write_tuning(files, {.cpu_shares = 512, .block_io = {.write_bytes = {{8, 0, 1000}}}}));
  EXPECT_EQ(folder.read("cpu.weight"), "50");
  EXPECT_EQ(folder.read("io.max"), "8:0 wbps=1000");
}

TEST_F(StandIn, UsageHasOnlyWhatTheKernelKeeps) {
  folder.write("cpu.stat", "usage_usec 1500\nnr_throttled 3\n");
  folder.write("io.stat", "8:0 rbytes=1 wbytes=2\n8:16 rbytes=10 wbytes=20\n");
  const Usage usage = must(Cgroup(location).usage());
  EXPECT_EQ(usage.cpu_time, Duration{1'500'000});
  EXPECT_EQ(usage.throttled_periods, 3U);
  EXPECT_EQ(usage.written_bytes, Bytes{22});
  EXPECT_EQ(usage.peak_memory, std::nullopt);
}

TEST_F(StandIn, AnOccupiedCgroupIsNeitherTakenNorDestroyed) {
  folder.write("cgroup.procs", "");
  EXPECT_TRUE(Cgroup(location).expect_vacant());
  folder.write("cgroup.procs", "2147483647\n");
  EXPECT_THAT(error_of(Cgroup(location).expect_vacant()), HasSubstr("is in use"));
  must(Cgroup(location).destroy());
  EXPECT_EQ(folder.read("cgroup.procs"), "2147483647\n");
}

TEST(Scope, SlicesNestAndNamesStayText) {
  const ContainerId id = must(ContainerId::parse("a+b"));
  EXPECT_EQ(must(parse_scope("a-b.slice:docker:1", id, false)).path, "/a.slice/a-b.slice/docker-1.scope");
  EXPECT_EQ(must(parse_scope("", id, true)).path, R"(/user.slice/cordon-a\x2bb.scope)");
  EXPECT_EQ(must(parse_scope("-.slice::../x", id, false)).path, R"(/..\x2fx.scope)");
  EXPECT_EQ(must(parse_scope(":a,\"':\\ \n\x1b\xff@%", id, false)).unit,
            R"(a\x2c\x22\x27-\x5c\x20\x0a\x1b\xff\x40\x25.scope)");
  for (const char* path :
       {"a\n.slice:b:c", "a,\\.slice:b:c", "a.slice:b:c:d", "/docker/1", "../a.slice:b:c", "a:b:c", ".slice:b:c"}) {
    EXPECT_THAT(error_of(parse_scope(path, id, false)), HasSubstr("linux.cgroupsPath")) << path;
  }
}

}  // namespace
}  // namespace cordon::cgroup
