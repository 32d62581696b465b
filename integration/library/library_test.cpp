// The library with the real `cordon`, which is on PATH.
#include <cordon/cordon.h>
#include <gmock/gmock.h>
#include <sys/file.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "support/temp_folder.h"

namespace cordon {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::FieldsAre;
using testing::HasSubstr;

class Library : public testing::Test {
 protected:
  // Returns when `set_up` has run. The workload then holds a lock, which tells whether it is alive.
  cordon::Run start_waiting(const std::string& set_up = ":") {
    cordon::Run started = start_shell("exec 9>lock; flock 9; " + set_up + "; : >ready; sleep 300 & wait", policy);
    while (!std::filesystem::remove(folder.path("ready")) && !started.poll()) std::this_thread::sleep_for(2ms);
    return started;
  }

  bool is_alive() {
    const sys::Fd lock(::open(folder.path("lock").c_str(), O_RDONLY | O_CLOEXEC));
    return ::flock(lock.get(), LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
  }

  test::TempFolder folder;
  Policy policy = Policy::workspace(folder.path()).deadline(10min);
};

TEST_F(Library, GivesStatusOutputAndUsage) {
  const Completion done = run({"sh", "-c", R"(cat; echo "$0" >&2; exit 3)", "a b"}, policy, {.input = "in"});
  EXPECT_EQ(done.status, 3);
  EXPECT_EQ(done.outcome, Outcome::kExited);
  EXPECT_EQ(done.out.text, "in");
  EXPECT_EQ(done.err.text, "a b\n");
  EXPECT_GT(done.usage.wall_time, 0ns);
  EXPECT_GT(done.usage.cpu_time, 0ns);
  EXPECT_GT(done.usage.peak_memory_bytes, 0U);
}

TEST_F(Library, GrantsOnlyWhatThePolicyLists) {
  const test::TempFolder other;
  other.write("file", "text");
  const std::string line = "cat " + other.path("file") + "; echo $SECRET$SET; echo >" + other.path("file");
  ::setenv("SECRET", "secret", 1);
  EXPECT_EQ(run_shell(line, policy).out.text, "\n");
  const Completion done = run_shell(line, policy.read_only(other.path()).pass_env("SECRET").env("SET", "set"));
  EXPECT_EQ(done.out.text, "textsecretset\n");
  EXPECT_THAT(done.err.text, HasSubstr("Read-only file system"));
  EXPECT_EQ(run({"/bin/true"}, Policy()).status, 127);
  EXPECT_TRUE(run({"/bin/true"}, Policy::system()).ok());
}

TEST_F(Library, TellsALimitFromTheSameExitStatus) {
  const auto ending = [](const Completion& done) { return std::pair(done.status, done.outcome); };
  EXPECT_THAT(ending(run_shell("exit 123", policy)), FieldsAre(123, Outcome::kExited));
  EXPECT_THAT(ending(run_shell("sleep 60", Policy(policy).deadline(100ms))), FieldsAre(123, Outcome::kDeadline));
  EXPECT_THAT(ending(run_shell("exit 124", policy)), FieldsAre(124, Outcome::kExited));
  EXPECT_THAT(ending(run_shell("head -c 200M /dev/zero | tail", Policy(policy).memory("32MiB"))),
              FieldsAre(124, Outcome::kMemoryLimit));
  EXPECT_THAT(ending(run_shell("kill -USR1 $$", policy)), FieldsAre(128 + SIGUSR1, Outcome::kSignaled));
}

TEST_F(Library, SaysWhyARunDidNotStart) {
  const Completion absent = run({"no-such-program"}, policy);
  EXPECT_EQ(absent.status, 127);
  EXPECT_EQ(absent.outcome, Outcome::kNotStarted);
  EXPECT_THAT(absent.detail, HasSubstr("not found"));
  EXPECT_THAT(absent.err.text, HasSubstr("no-such-program"));
  const Completion refused = run({"true"}, policy.read_only("/no/such/folder"));
  EXPECT_EQ(refused.outcome, Outcome::kNotStarted);
  EXPECT_THAT(refused.detail, HasSubstr("/no/such/folder"));
}

TEST_F(Library, PassesOnlyStdioAndAnInputThatCannotChange) {
  const Completion done = run_shell("ls /proc/self/fd; echo more >>/dev/stdin; cat", policy, {.input = "in"});
  EXPECT_EQ(done.out.text, "0\n1\n2\n3\nin");  // 3 is the listing's own
}

TEST_F(Library, BoundsEndlessOutput) {
  const Completion done = run({"yes"}, policy.deadline(2s), {.output_limit = 4});
  EXPECT_EQ(done.outcome, Outcome::kDeadline);
  EXPECT_EQ(done.out.text, "y\ny\n");
  EXPECT_TRUE(done.out.truncated());
}

TEST_F(Library, CancelsAWorkloadThatIgnoresTerm) {
  const cordon::Run started = start_waiting("trap '' TERM");
  EXPECT_FALSE(started.poll());
  EXPECT_TRUE(is_alive());
  started.cancel();
  const Completion done = started.wait();
  EXPECT_TRUE(done.cancelled);
  EXPECT_EQ(done.status, 128 + SIGKILL);
  EXPECT_THAT(done.report, HasSubstr(R"("clean_up": "complete")"));
  EXPECT_FALSE(is_alive());
}

TEST_F(Library, GivesACancelledWorkloadItsGrace) {
  policy.signal_grace(5min);
  const cordon::Run started = start_waiting("trap 'sleep 0.2; echo saved; exit 5' TERM");
  started.cancel();
  EXPECT_EQ(started.wait().out.text, "saved\n");
  EXPECT_EQ(started.wait().status, 5);
}

TEST_F(Library, CancelsAtAnyMomentOfTheStart) {
  for (auto delay = 0us; delay < 12ms; delay += 100us) {
    const cordon::Run started = start({"sleep", "300"}, policy);
    std::this_thread::sleep_for(delay);
    started.cancel();
    const Completion done = started.wait();
    EXPECT_TRUE(done.cancelled);
    EXPECT_FALSE(done.ok());
  }
}

TEST_F(Library, TheDestructorEndsTheRun) {
  std::optional<cordon::Run> started = start_waiting();
  EXPECT_TRUE(is_alive());
  started.reset();
  EXPECT_FALSE(is_alive());
}

TEST_F(Library, AWorkloadThatStopsItselfMeetsItsDeadline) {
  EXPECT_EQ(run_shell("kill -STOP $$", policy.deadline(300ms)).outcome, Outcome::kDeadline);
}

TEST_F(Library, RunsFromManyThreadsInACarelessHost) {
  ::signal(SIGCHLD, SIG_IGN);
  ::signal(SIGPIPE, SIG_DFL);
  ::close(STDIN_FILENO);
  const auto count_descriptors = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); };
  const long before = count_descriptors();
  std::vector<std::jthread> threads(32);
  for (int i = 0; i < std::ssize(threads); ++i) {
    threads[i] = std::jthread([&, i] {
      const Options options{.input = std::string(200'000, static_cast<char>('A' + i))};
      const std::string line = "cat; exit " + std::to_string(i);
      for (const Completion& done : {run_shell(line, policy, options), start_shell(line, policy, options).wait()}) {
        EXPECT_EQ(done.status, i) << done.detail << done.err.text;
        EXPECT_TRUE(done.out.text == options.input);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(count_descriptors(), before);
}

TEST_F(Library, InspectsWithoutRunning) {
  folder.write(".git/HEAD", "ref: refs/heads/main\n");
  policy.memory("64MiB").pids(9).cpus(0.5).env("NAME", "hidden value");
  const Inspection plan = inspect({"touch", "made"}, policy);
  EXPECT_FALSE(std::filesystem::exists(folder.path("made")));
  EXPECT_EQ(std::tuple(plan.memory_bytes, plan.pids, plan.cpus, plan.deadline), std::tuple(64U << 20, 9U, 0.5, 10min));
  EXPECT_EQ(plan.working_dir, folder.path());
  EXPECT_THAT(plan.environment, Contains("NAME"));
  EXPECT_THAT(plan.json, testing::Not(HasSubstr("hidden value")));
  EXPECT_THAT(plan.mounts, Contains(FieldsAre(folder.path(), folder.path(), "rw")));
  EXPECT_THAT(plan.guards, Contains(FieldsAre(folder.path(".git"), "read-only")));
  EXPECT_EQ(plan.network, "loopback");
  EXPECT_EQ(inspect({"true"}, policy.allow_network()).network, "host");
  EXPECT_THAT([&] { std::ignore = inspect({"true"}, policy.read_only("/no/such/folder")); },
              testing::ThrowsMessage<Exception>(HasSubstr("/no/such/folder")));
}

}  // namespace
}  // namespace cordon
