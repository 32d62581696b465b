#include <algorithm>
#include <atomic>
#include <csignal>
#include <future>
#include <thread>

#include "client/bridge.h"
#include "client/child.h"
#include "report/report_json.h"
#include "report/run_record.h"
#include "sys/file.h"

namespace cordon {
namespace {

using client::or_throw;
using std::chrono::nanoseconds;

constexpr Bytes kLargestReport = mebibytes(256);
constexpr std::chrono::seconds kLongestCleanUp{30};

static_assert(static_cast<int>(Outcome::kOutOfMemory) + 1 == report::kOutcomeNames.size());

Usage usage_of(const report::Usage& usage) {
  const auto time = [](std::optional<Duration> figure) {
    return figure ? std::optional(nanoseconds(figure->nanoseconds)) : std::nullopt;
  };
  return {.wall_time = time(usage.wall_time),
          .cpu_time = time(usage.cpu_time),
          .user_time = time(usage.user_time),
          .system_time = time(usage.system_time),
          .throttled_time = time(usage.throttled_time),
          .peak_memory_bytes = usage.peak_memory ? std::optional(usage.peak_memory->count) : std::nullopt,
          .peak_pids = usage.peak_pids,
          .refused_forks = usage.refused_forks,
          .oom_kills = usage.oom_kills};
}

// The report decides. The exit status may be lost to the host, and the workload can write anything to stderr.
Completion completion_of(client::Ended ended, std::string report_text) {
  Completion done{.out = std::move(ended.out), .err = std::move(ended.err)};
  if (report_text.empty()) {
    done.detail = "cordon left no report";
    if (ended.status) done.detail += cordon::format(", and ended with status {}", *ended.status);
    return done;
  }
  const Result<report::Report> report = report::decode(report_text);
  if (!report) {
    done.detail = "read cordon's report: " + report.error().message;
    return done;
  }
  done.status = report->overall.status.value_or(report::kStatusFailure);
  done.outcome = static_cast<Outcome>(report->overall.outcome);
  done.detail = report->overall.detail;
  done.usage = usage_of(report->overall.usage);
  done.report = std::move(report_text);
  if (report->clean_up == report::CleanUp::kIncomplete) {
    done.status = report::kStatusFailure;
    done.detail = report->clean_up_error;
  }
  return done;
}

// One `cordon run`. It ends with the thread that made it, so that thread must also finish it.
class Job {
 public:
  static Result<Job> spawn(std::span<const std::string> argv, const Policy& policy, const Options& options) {
    policy::RunPolicy settings = PolicyAccess::settings(policy);
    settings.quiet = settings.quiet.value_or(true);
    settings.signal_grace = settings.signal_grace.value_or(Duration{});   // or a workload could outlast cancel()
    std::vector<std::string> words{"run",      "--policy",  "/dev/fd/3",  //
                                   "--report", "/dev/fd/4", "--parent",  std::to_string(::getpid())};
    TRY(client::append_command(words, argv));
    TRY_ASSIGN(const sys::Fd policy_file, client::make_sealed_file(policy::write_run_policy(settings)));
    TRY_ASSIGN(sys::Fd report_file, client::make_memory_file());
    TRY_ASSIGN(client::Child child, client::Child::spawn(std::move(words), {policy_file, report_file}, options));
    return Job(std::move(child), std::move(report_file));
  }

  Result<Completion> finish() {
    TRY_ASSIGN(client::Ended ended, child_.collect());
    const sys::Fd file = std::move(report_file_);
    TRY(sys::check(::lseek(file.get(), 0, SEEK_SET), "rewind cordon's report"));
    TRY_ASSIGN(std::string text, in_context("cordon's report", sys::read_all(file, kLargestReport)));
    return completion_of(std::move(ended), std::move(text));
  }

  [[nodiscard]] const client::Child& child() const { return child_; }

 private:
  Job(client::Child child, sys::Fd report_file) : child_(std::move(child)), report_file_(std::move(report_file)) {}

  client::Child child_;
  sys::Fd report_file_;
};

// The thread blocks every signal, so that none that the host means for its own threads comes to it.
template <class Body>
std::thread start_thread(Body body) {
  struct Blocked {
    sigset_t previous{};
    Blocked() {
      sigset_t all{};
      ::sigfillset(&all);
      ::pthread_sigmask(SIG_SETMASK, &all, &previous);
    }
    ~Blocked() { ::pthread_sigmask(SIG_SETMASK, &previous, nullptr); }
  } const blocked;
  try {
    return std::thread(std::move(body));
  } catch (const std::system_error& error) {
    throw Exception(cordon::format("start a thread: {}", error.what()));
  }
}

Policy with_shell(Policy policy) { return policy.set("shell", "true"); }

}  // namespace

inline namespace v1 {

class Run::State {
 public:
  // Returns when `cordon` has been started, or has failed to.
  State(const std::vector<std::string>& argv, const Policy& policy, const Options& options)
      : grace_(PolicyAccess::settings(policy).signal_grace.value_or(Duration{}).nanoseconds) {
    std::future<void> spawned = spawned_.get_future();
    thread_ = start_thread([&] { serve(argv, policy, options); });
    spawned.wait();
    if (job_) return;
    thread_.join();
    completion_.get();  // throws what went wrong
  }

  ~State() {
    cancel();
    if (completion_.wait_for(grace_ + kLongestCleanUp) != std::future_status::ready) job_->child().signal(SIGKILL);
    thread_.join();
  }

  // A fork of the host has a copy of this, but neither the thread nor the child.
  [[nodiscard]] bool is_ours() const { return owner_ == ::getpid(); }

  void cancel() {
    if (cancelled_.exchange(true)) return;
    job_->child().signal(SIGTERM);
    job_->child().signal(SIGCONT);
  }

  // Each caller gets its own copy, as a shared_future asks of threads.
  [[nodiscard]] std::shared_future<Completion> completion() const { return completion_; }

 private:
  // The arguments last only until `spawned_` is set.
  void serve(const std::vector<std::string>& argv, const Policy& policy, const Options& options) {
    try {
      job_.emplace(or_throw(Job::spawn(argv, policy, options)));
      spawned_.set_value();
      Completion done = or_throw(job_->finish());
      done.cancelled = cancelled_;
      finished_.set_value(std::move(done));
    } catch (...) {
      finished_.set_exception(std::current_exception());
      if (!job_) spawned_.set_value();
    }
  }

  const pid_t owner_ = ::getpid();
  const nanoseconds grace_;
  std::promise<void> spawned_;
  std::promise<Completion> finished_;
  std::shared_future<Completion> completion_ = finished_.get_future();
  std::optional<Job> job_;
  std::atomic<bool> cancelled_ = false;
  std::thread thread_;
};

Run::Run(std::unique_ptr<State> state) : state_(std::move(state)) {}
Run::Run(Run&& other) noexcept = default;

Run& Run::operator=(Run&& other) noexcept {
  Run taken(std::move(other));
  state_.swap(taken.state_);
  return *this;
}

Run::~Run() {
  if (state_ && !state_->is_ours()) std::ignore = state_.release();
}

Run::State& Run::state() const {
  if (!state_) throw Exception("use a Run: it was moved from");
  if (!state_->is_ours()) throw Exception("use a Run: it belongs to the process that this one was forked from");
  return *state_;
}

Completion Run::wait() const { return state().completion().get(); }

std::optional<Completion> Run::wait_for(nanoseconds timeout) const {
  constexpr nanoseconds kLongest = nanoseconds::max() / 2;  // so that adding the clock to it cannot overflow
  const std::shared_future<Completion> completion = state().completion();
  if (completion.wait_for(std::clamp(timeout, {}, kLongest)) != std::future_status::ready) return std::nullopt;
  return completion.get();
}

void Run::cancel() const { state().cancel(); }

std::string_view to_string(Outcome outcome) { return report::kOutcomeNames.at(static_cast<size_t>(outcome)); }

Completion run(const std::vector<std::string>& argv, const Policy& policy, const Options& options) {
  return or_throw(or_throw(Job::spawn(argv, policy, options)).finish());
}

Run start(const std::vector<std::string>& argv, const Policy& policy, const Options& options) {
  return Run(std::make_unique<Run::State>(argv, policy, options));
}

Completion run_shell(const std::string& line, const Policy& policy, const Options& options) {
  return run({line}, with_shell(policy), options);
}

Run start_shell(const std::string& line, const Policy& policy, const Options& options) {
  return start({line}, with_shell(policy), options);
}

}  // namespace v1
}  // namespace cordon
