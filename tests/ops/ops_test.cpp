#include <csignal>

#include "ops/clock.h"
#include "ops/describe.h"
#include "ops/events.h"
#include "ops/host_policy_file.h"
#include "ops/lifecycle.h"
#include "ops/signals.h"
#include "support/results.h"
#include "support/temp_folder.h"
#include "sys/file.h"

namespace cordon::ops {
namespace {

using test::error_of;
using test::must;
using testing::HasSubstr;

ContainerId box() { return must(ContainerId::parse("box")); }

TEST(Signals, AreNamedAsEnginesNameThem) {
  for (const char* text : {"15", "TERM", "SIGTERM", "sigterm"}) EXPECT_EQ(must(parse_signal(text)), SIGTERM);
  EXPECT_EQ(must(parse_signal("0")), 0);
  EXPECT_EQ(must(parse_signal("SIGRTMIN+3")), SIGRTMIN + 3);
  EXPECT_EQ(must(parse_signal("RTMAX-1")), SIGRTMAX - 1);
}

TEST(Signals, AnythingElseIsUnknown) {
  for (const char* text : {"", "SIG", "65", "-9", "9x", "271", "RTMIN+99", "RTMIN-1"}) {
    EXPECT_THAT(error_of(parse_signal(text)), HasSubstr("unknown signal")) << text;
  }
}

TEST(Timestamp, IsRfc3339) { EXPECT_EQ(timestamp({1709251199, 5}), "2024-02-29T23:59:59.000000005Z"); }

TEST(HookState, IsTheOciState) {
  const store::State state{.oci_version = "1.0.2", .bundle = "/b", .annotations = {{"k", "\""}}};
  EXPECT_EQ(hook_state(box(), state, "created", 7),
            R"({"ociVersion":"1.0.2","id":"box","pid":7,"status":"created","bundle":"/b","annotations":{"k":"\""}})");
}

TEST(Stats, LeaveOutWhatTheKernelDoesNotKeep) {
  const std::string line = stats_event(box(), {.cpu_time = seconds(1), .pids = 2}, {.memory = Bytes{9}, .pids = 5});
  EXPECT_THAT(line, HasSubstr(R"("cpu":{"usage":{"total":1000000000})"));
  EXPECT_THAT(line, HasSubstr(R"("memory":{"usage":{"limit":9}},"pids":{"current":2,"limit":5})"));
}

struct Partial : testing::Test {
  test::TempFolder root;
  Context context{root.path()};
};

TEST_F(Partial, IsCreatingOnlyWhileItsCreatorHoldsTheLock) {
  store::Folder folder = must(store::Folder::claim(root.path(), box()));
  EXPECT_EQ(must(find(context, box())).status, Status::kCreating);
  folder.unlock();
  EXPECT_EQ(must(find(context, box())).status, Status::kStopped);
  EXPECT_THAT(error_of(start(context, box())), HasSubstr("has stopped"));
  must(remove(context, box(), false));
  EXPECT_THAT(error_of(find(context, box())), HasSubstr("does not exist"));
}

TEST_F(Partial, AnEarlierBootsCgroupIsLeftAlone) {
  root.make_folder("cgroup");
  must(must(store::Folder::claim(root.path(), box()))
           .write_state({.boot_id = "earlier", .cgroup = {.folders = {{"", root.path("cgroup")}}}}));
  must(remove(context, box(), false));
  EXPECT_THAT(must(sys::list_folder(root.fd())), testing::ElementsAre("cgroup"));
}

TEST_F(Partial, ListWarnsOfADamagedStateAndGoesOn) {
  root.write("bad/cordon.record", "");
  root.write("bad/state.json", "{");
  root.write("good/cordon.record", "");
  root.write("theirs/state.json", "{}");
  std::vector<std::string> warnings;
  context.on_warning = [&](std::string_view message) { warnings.emplace_back(message); };
  const auto containers = must(list(context));
  ASSERT_EQ(containers.size(), 1U);
  EXPECT_EQ(containers.front().id.text(), "good");
  EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("bad/state.json")));
}

TEST(HostPolicyFile, MustBeSafeFromOtherUsers) {
  const test::TempFolder folder;
  folder.write("policy.json", R"({"version": 1, "ceilings": {"pids": 7}})");
  const std::string path = folder.path("policy.json");
  ASSERT_EQ(::chmod(path.c_str(), 0644), 0);
  EXPECT_EQ(must(load_host_policy(path)).ceilings.pids, 7U);
  ASSERT_EQ(::chmod(path.c_str(), 0664), 0);
  EXPECT_THAT(error_of(load_host_policy(path)), HasSubstr("others can write"));
  EXPECT_THAT(error_of(load_host_policy(folder.path("absent"))), HasSubstr("missing"));
}

}  // namespace
}  // namespace cordon::ops
