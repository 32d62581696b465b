// The library against shell scripts that stand in for `cordon`. integration/library uses the real one.
#include <cordon/cordon.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "client/expect_refused.h"
#include "support/temp_folder.h"

namespace cordon {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::ExitedWithCode;
using testing::HasSubstr;

class Client : public testing::Test {
 protected:
  // The script can call `report OUTCOME STATUS [CLEAN_UP]`.
  Options fake(const std::string& script, const std::string& name = "cordon") {
    folder.write(name, R"(#!/bin/bash
report() {
  echo '{"schema_version": 1, "id": "a", "root": "/r", "created": "now", "outcome": "'$1'", "status": '$2',
    "clean_up": "'${3:-complete}'", "clean_up_error": "busy", "usage": {"wall_time_ns": 5, "peak_pids": 2}}' >&4
}
)" + script + "\n");
    ::chmod(folder.path(name).c_str(), 0755);
    return {.program = folder.path(name)};
  }

  // Returns when the script has set its trap.
  cordon::Run start_stoppable() {
    const std::string ready = folder.path("ready");
    std::filesystem::remove(ready);
    const Options options =
        fake("trap 'sleep 0.1; : >" + folder.path("stopped") + "; report signaled 143; exit' TERM\n" + ": >" + ready +
             "; for i in {1..3000}; do sleep 0.02; done");
    cordon::Run started = start({"x"}, policy, options);
    while (!std::filesystem::exists(ready) && !started.poll()) std::this_thread::sleep_for(2ms);
    return started;
  }

  bool was_stopped() { return std::filesystem::remove(folder.path("stopped")); }

  test::TempFolder folder;
  Policy policy;
};

long count_descriptors() { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); }

TEST_F(Client, PassesTheCommandThePolicyAndTheInput) {
  Options options = fake(R"(while [ "$1" != -- ]; do shift; done; printf '<%s>' "$@"; cat; cat /dev/fd/3 >&2)");
  options.input = "in\0put"s;
  const Completion done = run({"--help", "a b", "", "$x\n"}, policy.read_only("/r"), options);
  EXPECT_EQ(done.out.text, "<--><--help><a b><><$x\n>in\0put"s);
  EXPECT_EQ(done.err.text, Policy(policy).set("quiet", "true").signal_grace(0s).to_json());
  EXPECT_THAT(run_shell("a | b", policy, options).err.text, HasSubstr(R"("shell": true)"));
}

TEST_F(Client, RefusesACommandThatCannotBePassed) {
  const Options options = fake("");
  EXPECT_REFUSED(run({}, policy, options), "argv is empty");
  EXPECT_REFUSED(start({"a", "b\0c"s}, policy, options), "argv[1]: it holds a NUL");
  EXPECT_REFUSED(run({"a", std::string(4 << 20, 'x')}, policy, options), "too long");
}

TEST_F(Client, TakesTheEndingFromTheReportAlone) {
  const Completion done = run({"x"}, policy, fake("report memory-limit 124; exit 0"));
  EXPECT_EQ(done.status, 124);
  EXPECT_EQ(done.outcome, Outcome::kMemoryLimit);
  EXPECT_EQ(done.usage.wall_time, 5ns);
  EXPECT_EQ(done.usage.peak_pids, 2U);
  EXPECT_EQ(done.usage.cpu_time, std::nullopt);
  EXPECT_THAT(done.report, HasSubstr("memory-limit"));
  EXPECT_TRUE(run({"x"}, policy, fake("report exited 0")).ok());
}

TEST_F(Client, NamesEachOutcomeAsTheReportDoes) {
  for (const auto& [outcome, name] : {std::pair{Outcome::kExited, "exited"s},
                                      {Outcome::kSignaled, "signaled"},
                                      {Outcome::kDeadline, "deadline"},
                                      {Outcome::kMemoryLimit, "memory-limit"},
                                      {Outcome::kOutOfMemory, "out-of-memory"},
                                      {Outcome::kNotStarted, "not-started"},
                                      {Outcome::kFailed, "failed"},
                                      {Outcome::kUnknown, "unknown"}}) {
    EXPECT_EQ(to_string(outcome), name);
    EXPECT_EQ(run({"x"}, policy, fake("report " + name + " 1")).outcome, outcome);
  }
}

TEST_F(Client, IsNeverOkWithoutAWholeReportAndACleanUp) {
  for (const auto& [script, detail] : {std::pair{"exit 0", "no report"},
                                       {"kill -9 $$", "status 137"},
                                       {"echo '{\"schema' >&4", "read cordon's report"},
                                       {"report exited 0 incomplete", "busy"}}) {
    const Completion done = run({"x"}, policy, fake(script));
    EXPECT_EQ(done.status, 125) << script;
    EXPECT_THAT(done.detail, HasSubstr(detail));
  }
}

TEST_F(Client, BoundsEachStreamAndCountsTheRest) {
  Options options = fake("head -c 3000000 /dev/zero; printf 12345 >&2");
  options.output_limit = 5;
  const Completion done = run({"x"}, policy, options);
  EXPECT_EQ(done.out.text, std::string(5, '\0'));
  EXPECT_EQ(done.out.dropped, 2'999'995U);
  EXPECT_EQ(done.err.text, "12345");
  EXPECT_FALSE(done.err.truncated());
}

TEST_F(Client, KeepsReadingWhileTheCallerDoesNothing) {
  Options options = fake("tee /dev/stderr; : >" + folder.path("done"));
  options.input.assign(4 << 20, 'x');
  const cordon::Run started = start({"x"}, policy, options);
  while (!std::filesystem::exists(folder.path("done"))) std::this_thread::sleep_for(5ms);
  EXPECT_TRUE(started.wait().out.text == options.input);
  EXPECT_TRUE(started.poll()->err.text == options.input);
}

TEST_F(Client, DoesNotWaitForOtherHoldersOfThePipes) {
  ASSERT_EQ(::mkfifo(folder.path("gate").c_str(), 0600), 0);
  const sys::Fd gate(::open(folder.path("gate").c_str(), O_RDWR | O_CLOEXEC));
  EXPECT_EQ(run({"x"}, policy, fake("exec 5<" + folder.path("gate") + "; cat <&5 & echo a")).out.text, "a\n");
}

TEST_F(Client, PollsAndCancels) {
  const cordon::Run started = start_stoppable();
  EXPECT_FALSE(started.poll());
  EXPECT_FALSE(started.wait_for(20ms));
  std::jthread canceller([&] { started.cancel(); });
  const std::optional<Completion> done = started.wait_for(std::chrono::nanoseconds::max());
  EXPECT_TRUE(done->cancelled);
  EXPECT_EQ(done->status, 143);

  const cordon::Run finished = start({"x"}, policy, fake("report exited 0", "other"));
  finished.wait();
  finished.cancel();
  EXPECT_FALSE(finished.wait().cancelled);
}

TEST_F(Client, AHandleEndsItsRunAndAMoveDoesNot) {
  static_assert(!std::is_copy_constructible_v<cordon::Run> && std::is_nothrow_move_constructible_v<cordon::Run>);
  {
    cordon::Run first = start_stoppable();
    cordon::Run second = std::move(first);
    EXPECT_REFUSED(first.poll(), "moved from");  // NOLINT(bugprone-use-after-move)
    EXPECT_FALSE(second.wait_for(200ms));
    second = start({"x"}, policy, fake("", "other"));
    EXPECT_TRUE(was_stopped());
    first = start_stoppable();
  }
  EXPECT_TRUE(was_stopped());
  EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1);
}

TEST_F(Client, AForkOfTheHostLeavesTheRunAlone) {
  std::optional<cordon::Run> started = start_stoppable();
  const pid_t pid = ::fork();
  if (pid == 0) {
    started.reset();
    ::_exit(0);
  }
  int status = -1;
  ::waitpid(pid, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_FALSE(started->wait_for(300ms));
}

TEST_F(Client, ThreadsShareNoDescriptorAndLeaveNone) {
  const Options options = fake("cat; report exited 0; exec ls /proc/self/fd");
  const sys::Fd careless(::fcntl(STDERR_FILENO, F_DUPFD, 20));
  const long before = count_descriptors();
  std::vector<std::jthread> threads(16);
  for (size_t i = 0; i < threads.size(); ++i) {
    threads[i] = std::jthread([&, i] {
      Options own = options;
      own.input = std::to_string(i) + ":";
      const std::string expected = own.input + "0\n1\n2\n3\n4\n5\n";  // 5 is the listing's own
      EXPECT_EQ(run({"x"}, policy, own).out.text, expected);
      EXPECT_EQ(start({"x"}, policy, own).wait().out.text, expected);
    });
  }
  threads.clear();
  EXPECT_EQ(count_descriptors(), before);
}

// These change the whole process, so each runs in a child.
template <class Body>
void expect_in_a_child(Body body) {
  EXPECT_EXIT(::_exit(body() ? 0 : 1), ExitedWithCode(0), "");
}

TEST_F(Client, DependsOnNoSignalSettingOfTheHosts) {
  Options options = fake("report exited 7; exec grep -E 'SigBlk|SigIgn' /proc/self/status");
  options.input.assign(1 << 20, 'x');  // never read
  expect_in_a_child([&] {
    sigset_t blocked{};
    ::sigaddset(&blocked, SIGUSR1);
    ::sigprocmask(SIG_BLOCK, &blocked, nullptr);
    ::signal(SIGCHLD, SIG_IGN);
    ::signal(SIGTERM, SIG_IGN);
    ::signal(SIGPIPE, SIG_DFL);
    const Completion done = start({"x"}, policy, options).wait();
    // The low half: posix_spawn leaves libc's two own signals ignored.
    return done.status == 7 && run({"x"}, policy, options).status == 7 &&
           testing::Value(done.out.text, testing::MatchesRegex("SigBlk:.0+\nSigIgn:.0+1?[08]0000000\n"));
  });
}

TEST_F(Client, IsNotDisturbedByTheHostsHandlers) {
  const Options options = fake("for i in {1..20}; do kill -USR1 $PPID; sleep 0.005; done; report exited 0");
  expect_in_a_child([&] {
    struct sigaction reaper {};
    reaper.sa_handler = [](int /*signal*/) { ::waitpid(-1, nullptr, WNOHANG); };
    ::sigaction(SIGUSR1, &reaper, nullptr);
    ::sigaction(SIGCHLD, &reaper, nullptr);
    return run({"x"}, policy, options).ok() && start({"x"}, policy, options).wait().ok();
  });
}

TEST_F(Client, LeavesClosedStdioClosed) {
  Options options = fake("cat; echo err >&2; report exited 0");
  options.input = "in";
  expect_in_a_child([&] {
    ::close_range(0, 2, 0);
    const cordon::Run started = start({"x"}, policy, options);
    const bool is_closed = ::fcntl(0, F_GETFD) < 0 && ::fcntl(1, F_GETFD) < 0 && ::fcntl(2, F_GETFD) < 0;
    const Completion done = started.wait();
    return is_closed && done.ok() && done.out.text == "in" && done.err.text == "err\n";
  });
}

TEST_F(Client, RefusesInputThatWouldKillTheHost) {
  Options options = fake("");
  options.input.assign(8192, 'x');
  expect_in_a_child([&] {
    const rlimit small{4096, 4096};
    ::setrlimit(RLIMIT_FSIZE, &small);
    const auto call = [&] { run({"x"}, policy, options); };
    return testing::Value(call, testing::ThrowsMessage<Exception>(HasSubstr("RLIMIT_FSIZE")));
  });
}

TEST_F(Client, LooksForTheProgramInTheSettingThenInAbsoluteEntriesOfPath) {
  fake("echo relative", "here/cordon");
  fake("echo absolute", "bin/cordon");
  const Options set = fake("echo set");
  EXPECT_REFUSED(start({"x"}, policy, {.program = folder.path("absent")}), "absent");
  expect_in_a_child([&] {
    std::filesystem::current_path(folder.path("here"));
    ::setenv("PATH", ".:", 1);
    const Verdict missing = available();
    ::setenv("PATH", (".::" + folder.path("bin")).c_str(), 1);
    return !missing && testing::Value(missing.problems, ElementsAre(HasSubstr("Options::program"))) &&
           run({"x"}, policy).out.text == "absolute\n" && run({"x"}, policy, set).out.text == "set\n";
  });
}

TEST_F(Client, GivesTheVerdictWithItsProblems) {
  const Verdict bad = available(fake(R"(echo '{"schema_version": 1, "ok": false, "problems": ["'"$*"'"]}')"));
  EXPECT_FALSE(bad);
  EXPECT_THAT(bad.problems, ElementsAre("doctor --json --require hard"));
  EXPECT_TRUE(confirm(fake(R"(echo '{"schema_version": 1, "ok": true, "problems": []}')")));
}

TEST_F(Client, AQuestionWithNoReadableAnswerFails) {
  EXPECT_THAT(available(fake("echo broken >&2")).problems, ElementsAre("broken"));
  EXPECT_THAT(confirm(fake("exit 0")).problems, ElementsAre(HasSubstr("no answer")));
  EXPECT_THAT(confirm(fake(R"(echo '{"schema_version": 2}')")).problems, ElementsAre(HasSubstr("upgrade")));
  EXPECT_FALSE(confirm(fake(R"(echo '{"schema_version": 1}')")));
  EXPECT_REFUSED(inspect({"x"}, policy, fake("echo refused >&2; exit 125")), "refused");
}

}  // namespace
}  // namespace cordon
