#include "cli/log.h"
#include "cli/process_table.h"
#include "cli/requests.h"
#include "support/results.h"
#include "support/temp_folder.h"

namespace cordon::cli {
namespace {

using test::error_of;
using test::must;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr auto kFlags =
    std::to_array<Flag>({{"env", 'e', "V"}, {"tty", 't'}, {"user", 'u', "U"}, {"cwd", 0, "F"}, {"log", 0, "F"}});
constexpr Syntax kOneId{kFlags, "ID", 1, 1};
constexpr Syntax kCommand{kFlags, "ID COMMAND", 1, kAnyNumber};

Result<Arguments> parse(const Syntax& syntax, const std::vector<std::string>& words) {
  return Arguments::parse(syntax, words);
}

TEST(CommandLine, TakesBothSpellingsOfAValue) {
  const Arguments arguments = must(parse(kOneId, {"--env", "a=1", "--env=b=2", "-e", "[c,d]", "box", "-t"}));
  EXPECT_THAT(arguments.values("env"), ElementsAre("a=1", "b=2", "[c,d]"));
  EXPECT_THAT(arguments.operands(), ElementsAre("box"));
  EXPECT_TRUE(arguments.has("tty"));
}

TEST(CommandLine, AnEmptyValueTakesNoOtherWord) {
  for (const auto& words : {std::vector<std::string>{"--log=", "box"}, {"--log", "", "box"}}) {
    const Arguments arguments = must(parse(kOneId, words));
    EXPECT_EQ(arguments.value("log"), "");
    EXPECT_THAT(arguments.operands(), ElementsAre("box"));
  }
}

TEST(CommandLine, ASwitchCanBeTurnedOff) { EXPECT_FALSE(must(parse(kOneId, {"--tty=false", "box"})).has("tty")); }

TEST(CommandLine, LeavesACommandsWordsAlone) {
  const Arguments arguments = must(parse(kCommand, {"box", "ls", "-t", "--", "", "--help", "++", "[a,b]", "--log="}));
  EXPECT_THAT(arguments.operands(), ElementsAre("box", "ls", "-t", "--", "", "--help", "++", "[a,b]", "--log="));
  EXPECT_FALSE(arguments.has("tty"));
}

TEST(CommandLine, NamesWhatIsWrong) {
  EXPECT_THAT(error_of(parse(kOneId, {"--other", "box"})), HasSubstr("not defined: \"--other\""));
  EXPECT_THAT(error_of(parse(kCommand, {"--other", "box"})), HasSubstr("not defined: \"--other\""));
  EXPECT_THAT(error_of(parse(kOneId, {"box", "--env"})), HasSubstr("--env"));
  EXPECT_THAT(error_of(parse(kOneId, {})), HasSubstr("expected ID"));
  EXPECT_THAT(error_of(parse(kOneId, {"box", "more"})), HasSubstr("\"more\""));
}

Result<spec::Process> process_of(const std::vector<std::string>& words) {
  return process_from_flags({.env = {"A=1"}, .user = {1, 2}, .terminal = true}, must(parse(kCommand, words)));
}

TEST(ExecFlags, ChangeTheContainersProcess) {
  const spec::Process process = must(process_of({"-u", "5", "-e", "B=2", "box", "--", "id"}));
  EXPECT_THAT(process.args, ElementsAre("id"));
  EXPECT_THAT(process.env, ElementsAre("A=1", "B=2"));
  EXPECT_EQ(process.user.uid, 5U);
  EXPECT_EQ(process.user.gid, 2U);
  EXPECT_FALSE(process.terminal);
}

TEST(ExecFlags, AreChecked) {
  for (const char* user : {"root", "1:", "-1", "4294967295"}) {
    EXPECT_THAT(error_of(process_of({"-u", user, "box", "id"})), HasSubstr("--user")) << user;
  }
  EXPECT_THAT(error_of(process_of({"-e", "A", "box", "id"})), HasSubstr("--env"));
  EXPECT_THAT(error_of(process_of({"--cwd", "a", "box", "id"})), HasSubstr("--cwd"));
  EXPECT_THAT(error_of(process_of({"box"})), HasSubstr("cannot be empty"));
}

TEST(UpdateFlags, TakePrecedenceOverTheFile) {
  const test::TempFolder folder;
  folder.write("r.json", R"({"memory": {"limit": 1}, "pids": {"limit": 2}})");
  const spec::Resources resources = must(requested_resources(must(parse(
      {kUpdateFlags}, {"-r", folder.path("r.json"), "--memory", "1g", "--cpu-quota", "-1", "--kernel-memory=1"}))));
  EXPECT_EQ(resources.memory_limit, 1 << 30);
  EXPECT_EQ(resources.pids_limit, 2);
  EXPECT_EQ(resources.cpu_quota, -1);
  EXPECT_THAT(resources.unapplied_fields, ElementsAre("--kernel-memory"));
}

TEST(LogRecord, IsOneLineInEitherFormat) {
  EXPECT_EQ(log_record(LogFormat::kJson, "error", "a\"\nb", "T"), R"({"level":"error","msg":"a\"\nb","time":"T"})"
                                                                  "\n");
  EXPECT_EQ(log_record(LogFormat::kText, "error", "a \"b\"", "T"), "time=\"T\" level=error msg=\"a \\\"b\\\"\"\n");
  EXPECT_EQ(split(log_record(LogFormat::kText, "error", "a\nb", "T"), '\n').size(), 1U);
}

TEST(ProcessTable, KeepsTheContainersRows) {
  const std::array<pid_t, 1> pids{7};
  EXPECT_EQ(must(keep_rows("UID  PID PPID\nroot   7    1\nroot  70    7\n", pids)), "UID  PID PPID\nroot   7    1\n");
  EXPECT_THAT(error_of(keep_rows("CMD\nsh\n", pids)), HasSubstr("no PID column"));
}

}  // namespace
}  // namespace cordon::cli
