#include "store/state.h"

#include "base/text.h"
#include "support/results.h"
#include "sys/file.h"

namespace cordon::store {
namespace {

using test::error_of;
using test::must;
using testing::HasSubstr;

std::string version_1() {
  return std::string(trim(must(sys::read_file(sys::kCwd, CORDON_SOURCE_DIR "/tests/store/state_version_1.json"))));
}

std::string version_1_with(std::string_view old_text, std::string_view new_text) {
  std::string text = version_1();
  return text.replace(text.find(old_text), old_text.size(), new_text);
}

TEST(State, ReadsVersion1) {
  const State state = must(decode_state(version_1()));
  EXPECT_EQ(state.rootfs, "/bundle/rootfs");
  EXPECT_TRUE(state.is_sandbox);
  EXPECT_EQ(state.cgroup.folders.at(0).controllers, "cpu,cpuacct");
  EXPECT_EQ(state.cgroup.owner, "mark");
  EXPECT_EQ(state.limits.memory, gibibytes(4));
  EXPECT_EQ(state.limits.cpu_quota_us, 200000U);
  EXPECT_EQ(state.limits.tuning.cpu_shares, 8U);
  EXPECT_EQ(state.limits.tuning.block_io.write_bytes.at(0).value, 14U);
  EXPECT_EQ(state.limits.tuning.huge_pages.at(0).limit, UINT64_MAX);
  EXPECT_EQ(state.overrides.at(0).clause, harden::Clause::kRoot);
  EXPECT_EQ(state.exec_defaults.home, "/tmp/home");
  EXPECT_THAT(state.poststart.at(0).args, testing::ElementsAre("start", ""));
  EXPECT_EQ(state.poststop.at(0).timeout_seconds, std::nullopt);
}

TEST(State, WritesBackEveryField) { EXPECT_EQ(encode_state(must(decode_state(version_1()))), version_1()); }

TEST(State, KeepsBytesThatAreNotText) {
  const State state{.bundle = "/a\xff\"\n"};
  EXPECT_EQ(must(decode_state(encode_state(state))).bundle, state.bundle);
}

TEST(State, RefusesAnotherVersion) {
  EXPECT_THAT(error_of(decode_state(version_1_with(R"("version":1)", R"("version":2)"))), HasSubstr("reads 1, not 2"));
}

TEST(State, NamesADamagedField) {
  EXPECT_THAT(error_of(decode_state(version_1_with(R"("pids":4096,)", ""))), HasSubstr("limits.pids"));
  EXPECT_THAT(error_of(decode_state(version_1_with(R"("root")", R"("x")"))), HasSubstr("overrides[0].clause"));
}

TEST(State, RefusesEveryTruncation) {
  const std::string text = version_1();
  for (size_t size = 0; size < text.size(); ++size) EXPECT_FALSE(decode_state(text.substr(0, size))) << size;
}

}  // namespace
}  // namespace cordon::store
