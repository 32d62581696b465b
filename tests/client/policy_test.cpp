#include <cordon/cordon.h>
#include <gmock/gmock.h>

#include "client/expect_refused.h"
#include "support/temp_folder.h"

namespace cordon {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::HasSubstr;
using testing::Not;

TEST(Policy, SurvivesJson) {
  Policy policy = Policy::workspace("/a \"b\"\n\xff");
  policy.read_only("/r").tmpfs("/t").python("/p").python_venv("/v").ruby("/ruby").allow_network();
  policy.env("A", "1").pass_env("B").unset_env("C").memory("1.5GiB").deadline(1500ms).pids(7).cpus(0.25);
  policy.limit_grace(2s).signal_grace(0s).set("limits.wait_for", "workload");
  const std::string text = policy.to_json();
  EXPECT_EQ(Policy::from_json(text).to_json(), text);
  for (const char* part : {R"("memory": 1610612736)", R"("deadline": "1s500ms")", R"("pids": 7)", R"("cpus": 0.25)",
                           R"("wait_for": "workload")", R"("allow_network": true)", R"("A": "1")", R"("system")"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST(Policy, MergesPathsByUnionAndTheRestByTheLater) {
  const Policy first = Policy().read_only("/a").env("X", "1").env("Y", "1").working_dir("/a").pids(9);
  Policy merged = first;
  merged.merge(Policy().read_only("/b").read_only("/a").env("X", "2").working_dir("/b")).merge(merged);
  EXPECT_EQ(merged.to_json(),
            Policy().read_only("/a").read_only("/b").env("X", "2").env("Y", "1").working_dir("/b").pids(9).to_json());
  EXPECT_THAT(first.to_json(), Not(HasSubstr("/b")));
}

TEST(Policy, ReadsAFileAsAnEditorSavesIt) {
  const test::TempFolder folder;
  folder.write("p.json", "\xEF\xBB\xBF{\r\n\"limits\": {\"memory\": \"1g\"}\r\n}\r\n");
  EXPECT_EQ(Policy::from_file(folder.path("p.json")).to_json(), Policy().memory(1 << 30).to_json());
  EXPECT_REFUSED(Policy::from_file(folder.path("absent.json")), "absent.json");
}

TEST(Policy, RefusesABadValueAndStaysAsItWas) {
  Policy policy;
  EXPECT_REFUSED(policy.preset("pyton"), "the presets are system");
  EXPECT_REFUSED(policy.memory(512), "less than 1 MiB");
  EXPECT_REFUSED(policy.deadline(0s), "cannot be switched off");
  EXPECT_REFUSED(policy.limit_grace(-1s), "negative");
  EXPECT_REFUSED(policy.pids(0), "limits.pids");
  EXPECT_REFUSED(policy.read_write(""), "empty");
  EXPECT_REFUSED(policy.read_write("/\0tmp"s), "NUL");
  EXPECT_REFUSED(policy.env("A=B", "c"), "name");
  EXPECT_REFUSED(policy.env("A", "b\0c"s), "NUL");
  EXPECT_REFUSED(policy.set("pids", "3"), "no such key");
  EXPECT_REFUSED(Policy::from_json(R"({"read_only_path": []})"), "read_only_paths");
  EXPECT_REFUSED(Policy::from_json(std::string(5 << 20, ' ')), "larger than 4 MiB");
  EXPECT_EQ(policy.to_json(), Policy().to_json());
}

}  // namespace
}  // namespace cordon
