#include "policy/host_policy.h"

#include "support/results.h"
#include "sys/file.h"

namespace cordon::policy {
namespace {

using test::error_of;
using test::must;
using testing::ElementsAre;
using testing::StartsWith;

Result<HostPolicy> parse(const std::string& members) { return parse_host_policy("{" + members + "}", "/p.json"); }
std::string ceiling(const std::string& key, const std::string& value) {
  return R"("ceilings": {")" + key + "\": " + value + "}";
}

void expect_refusal(const std::string& members, const std::string& message) {
  EXPECT_THAT(error_of(parse(members)), StartsWith("read host policy \"/p.json\": " + message)) << members;
}

TEST(HostPolicy, TheExampleStatesTheBuiltInCeilings) {
  const std::string path = CORDON_SOURCE_DIR "/config/host-policy.example.json";
  const HostPolicy policy = must(parse_host_policy(must(sys::read_file(sys::kCwd, path)), path));
  EXPECT_EQ(policy.path, path);
  EXPECT_EQ(policy.ceilings.memory, kBuiltInMemory);
  EXPECT_EQ(policy.ceilings.pids, kBuiltInPids);
  EXPECT_EQ(policy.ceilings.millicpus, kBuiltInMillicpus);
  EXPECT_EQ(policy.ceilings.deadline, kBuiltInDeadline);
}

TEST(HostPolicy, ReadsEachSpelling) {
  const Ceilings none = must(parse("")).ceilings;
  EXPECT_FALSE(none.memory || none.pids || none.millicpus || none.deadline);
  for (const char* size : {"1073741824", R"("1073741824")", R"("1g")", R"("1 GiB")"}) {
    EXPECT_EQ(must(parse(ceiling("memory", size))).ceilings.memory, gibibytes(1));
  }
  EXPECT_EQ(must(parse(ceiling("cpus", "1.001"))).ceilings.millicpus, 1001U);
}

TEST(HostPolicy, CleansPaths) {
  const HostPolicy policy = must(parse(R"("git_exempt_folders": ["./vendor/", "/srv//a..b"],
      "allowed_sockets": ["/run/./a.sock"], "unwalked_read_only_trees": ["/nix/store/"])"));
  EXPECT_THAT(policy.git_exempt_folders, ElementsAre("vendor", "/srv/a..b"));
  EXPECT_THAT(policy.allowed_sockets, ElementsAre("/run/a.sock"));
  EXPECT_THAT(policy.unwalked_read_only_trees, ElementsAre("/nix/store"));
}

TEST(HostPolicy, NoClauseCanBeSwitchedOff) {
  for (const std::string key : {"memory", "pids", "cpus", "deadline"}) {
    for (const char* value : {"0", "-1", "false", R"("0")", R"("-1")", R"("Unlimited")"}) {
      expect_refusal(ceiling(key, value), "ceilings." + key + ": a ceiling cannot be switched off");
    }
  }
  expect_refusal(ceiling("deadline", R"("0s")"), "ceilings.deadline: a ceiling cannot be switched off");
  for (const std::string key : {"git_exempt_folders", "allowed_sockets", "unwalked_read_only_trees"}) {
    for (const char* path : {"/", ".", "", "//./", "..", "/a/../b", "/a/..", "~/a"}) {
      expect_refusal(cordon::format(R"("{}": ["/fine", "{}"])", key, path), key + "[1]: ");
    }
  }
}

TEST(HostPolicy, RefusesMistakes) {
  expect_refusal(R"("new_key": 1, "version": 2)", "version: 2 is newer than 1");
  expect_refusal(R"("version": 0)", "version: expected an integer");
  expect_refusal(R"("ceiling": {})", "ceiling: unknown key; did you mean \"ceilings\"?");
  expect_refusal(ceiling("cpu", "2"), "ceilings.cpu: unknown key; did you mean \"cpus\"?");
  expect_refusal(ceiling("memory", "4096"), "ceilings.memory: expected a size of 1 MiB or more");
  expect_refusal(ceiling("memory", R"("lots")"), "ceilings.memory: \"lots\" is not a size");
  expect_refusal(ceiling("cpus", "0.0001"), "ceilings.cpus: expected a number from 0.01");
  expect_refusal(ceiling("cpus", "1e999"), "ceilings.cpus: the number is out of range");
  expect_refusal(ceiling("pids", "1.5"), "ceilings.pids: expected an integer");
  expect_refusal(ceiling("deadline", "3600"), "ceilings.deadline: expected a duration with its unit");
  expect_refusal(R"("allowed_sockets": ["a.sock"])", "allowed_sockets[0]: expected an absolute path");
}

}  // namespace
}  // namespace cordon::policy
