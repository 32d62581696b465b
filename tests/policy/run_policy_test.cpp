#include "policy/run_policy.h"

#include <fstream>
#include <sstream>

#include "json/reader.h"
#include "policy/restart.h"
#include "policy/run_settings.h"
#include "support/results.h"

namespace cordon::policy {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string read_config(const std::string& name) {
  std::stringstream text;
  text << std::ifstream(CORDON_SOURCE_DIR "/config/" + name).rdbuf();
  return text.str();
}

RunPolicy parsed(std::string_view text) { return parse_run_policy(text, "p").value(); }

std::string refusal(std::string_view text) {
  const auto policy = parse_run_policy(text, "p");
  return policy ? "accepted" : policy.error().message;
}

RunPolicy budget(std::string_view word) {
  RunPolicy policy;
  EXPECT_TRUE(set_budget(policy, word)) << word;
  return policy;
}

std::string budget_refusal(std::string_view word) {
  RunPolicy policy;
  const auto set = set_budget(policy, word);
  return set ? "accepted" : set.error().message;
}

TEST(RunPolicy, ReadsTheExampleAndWritesItBack) {
  const RunPolicy policy = parsed(read_config("run-policy.example.json"));
  EXPECT_EQ(policy.memory, gibibytes(1));
  EXPECT_EQ(policy.cpus, 1.5);
  EXPECT_EQ(policy.restart_on, RestartOn::kMemoryLimit);
  EXPECT_EQ(policy.variables.at("TZ").kind, Variable::Kind::kUnset);
  EXPECT_EQ(parsed(write_run_policy(policy)), policy);
}

TEST(RunPolicy, EveryFlagHasAKeyInTheSchema) {
  auto schema = json::Document::parse(read_config("run-policy.schema.json"), json::Mode::kForeign).value();
  const json::Value top = schema.root()["properties"];
  for (const Setting& setting : run_settings()) {
    EXPECT_TRUE((setting.group.empty() ? top : top[setting.group]["properties"])[setting.key]) << setting.key;
  }
}

TEST(RunPolicy, RefusalsNameTheFieldAndTheRemedy) {
  EXPECT_THAT(refusal(R"({"readonly_paths": []})"), HasSubstr(R"(did you mean "read_only_paths")"));
  EXPECT_THAT(refusal(R"({"limits": {"memry": "1g"}})"), HasSubstr("limits.memry"));
  EXPECT_THAT(refusal(R"({"limits": {"memory": 512}})"), HasSubstr("with its unit"));
  EXPECT_THAT(refusal(R"({"limits": {"deadline": "0"}})"), HasSubstr("cannot be switched off"));
  EXPECT_THAT(refusal(R"({"limits": {"pids": 0}})"), HasSubstr("limits.pids"));
  EXPECT_THAT(refusal(R"({"allow_network": "false"})"), HasSubstr("true or false"));
  EXPECT_THAT(refusal(R"({"presets": ["system", "go"]})"), HasSubstr("presets[1]"));
  EXPECT_THAT(refusal(R"({"read_write_paths": [""]})"), HasSubstr("read_write_paths[0]"));
  EXPECT_THAT(refusal(R"({"env": {"A=B": "c"}})"), HasSubstr("cannot be empty or hold"));
}

TEST(RunPolicy, MergesListsByUnionAndTheRestByOrder) {
  RunPolicy policy = parsed(R"({"read_only_paths": ["/a", "/b"], "working_dir": "/a", "allow_network": true,
                                "env": {"A": "1", "B": "1"}, "unset_env": ["C"], "limits": {"pids": 9}})");
  merge(policy, parsed(R"({"read_only_paths": ["/b", "/c"], "working_dir": "/c", "allow_network": false,
                           "env": {"A": "2", "C": "2"}, "unset_env": ["B"]})"));
  EXPECT_EQ(policy, parsed(R"({"read_only_paths": ["/a", "/b", "/c"], "working_dir": "/c", "allow_network": false,
                               "env": {"A": "2", "C": "2"}, "unset_env": ["B"], "limits": {"pids": 9}})"));
}

TEST(Budget, IsMemoryOrTimeByItsUnit) {
  EXPECT_EQ(budget("+1GiB").memory, gibibytes(1));
  EXPECT_EQ(budget("+512MB").memory, Bytes{512'000'000});
  EXPECT_EQ(budget("+90s").deadline, seconds(90));
  EXPECT_EQ(budget("+10m").deadline, seconds(600));
  EXPECT_EQ(budget("+512min").deadline, seconds(30'720));
  EXPECT_FALSE(budget("+10m").memory);
}

TEST(Budget, AnAmbiguousOneGetsBothReadings) {
  EXPECT_THAT(budget_refusal("+10M"), HasSubstr("+10MiB for memory, or +10min for time"));
  EXPECT_THAT(budget_refusal("+512m"), HasSubstr("+512MiB for memory, or +512min for time"));
  EXPECT_THAT(budget_refusal("+100"), HasSubstr("+100MiB for memory, or +100s for time"));
  EXPECT_THAT(budget_refusal("+"), HasSubstr("is not a budget"));
  EXPECT_THAT(budget_refusal("+0s"), HasSubstr("cannot be switched off"));
}

// In milliseconds; -1 where there is no restart.
std::vector<int64_t> waits(std::string_view settings, const std::vector<Duration>& quiet_times) {
  const RunPolicy policy = parsed(cordon::format(R"({{"restart": {{{}}}}})", settings));
  Restarts restarts(policy);
  std::vector<int64_t> times;
  for (const Duration quiet : quiet_times) {
    const auto wait = restarts.after(RestartOn::kDeadline, quiet);
    times.push_back(wait ? wait->time.nanoseconds / 1'000'000 : -1);
  }
  return times;
}

TEST(Restarts, HappenOnlyAsAsked) {
  EXPECT_THAT(waits("", {{}}), ElementsAre(-1));
  EXPECT_THAT(waits(R"("on": "memory-limit")", {{}}), ElementsAre(-1));
  EXPECT_THAT(waits(R"("enabled": false, "limit": 1)", {{}}), ElementsAre(-1));
  EXPECT_THAT(waits(R"("limit": 2, "backoff_multiplier": 1)", {{}, {}, {}}), ElementsAre(250, 250, -1));
}

TEST(Restarts, WaitsGrowTowardTheAsymptoteAndRecover) {
  const auto* settings = R"("enabled": true, "backoff_base": "1s", "backoff_asymptote": "9s",
                            "backoff_multiplier": 4, "backoff_recovery_half_life": "1m")";
  EXPECT_THAT(waits(settings, {{}, {}, {}, {}}), ElementsAre(1000, 3000, 6000, 8000));
  EXPECT_THAT(waits(settings, {{}, {}, seconds(60), seconds(6000)}), ElementsAre(1000, 3000, 3500, 1000));
  EXPECT_LE(waits(settings, std::vector<Duration>(1000)).back(), 9000);
}

TEST(Restarts, TheCircuitOpensAfterQuickFailuresAndClosesAfterAQuietRun) {
  EXPECT_THAT(waits(R"("enabled": true, "backoff_multiplier": 1, "circuit_threshold": 2, "circuit_cooldown": "5s")",
                    {{}, {}, {}, seconds(600), {}}),
              ElementsAre(250, 5000, 5000, 250, 250));
}

}  // namespace
}  // namespace cordon::policy
