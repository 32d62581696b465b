#include "base/text.h"
#include "client/bridge.h"
#include "client/child.h"
#include "json/reader.h"

namespace cordon {
namespace {

constexpr int kSchemaVersion = 1;
constexpr size_t kLargestAnswer = mebibytes(256).count;

// Runs a command of `cordon` that prints JSON, and gives what `read` makes of that. The exit status is not used, as
// the host may not let us see it.
template <class Read>
auto ask(std::vector<std::string> words, std::initializer_list<sys::BorrowedFd> files, const Options& options,
         Read read) -> Result<std::invoke_result_t<Read, json::Value>> {
  const Options own{.output_limit = kLargestAnswer, .program = options.program};
  TRY_ASSIGN(client::Child child, client::Child::spawn(std::move(words), files, own));
  TRY_ASSIGN(client::Ended ended, child.collect());
  if (ended.out.text.empty()) return fail("{}", client::complaint_of(ended));
  auto answer = json::read(ended.out.text, json::Mode::kStored, [&](json::Value root) {
    const json::Value version = root["schema_version"];
    if (version.as<int>() != kSchemaVersion) version.fail("this library reads version {}; upgrade it", kSchemaVersion);
    return read(root);
  });
  if (answer) answer->json = std::move(ended.out.text);
  return in_context("read cordon's answer", std::move(answer));
}

Inspection::Mount read_mount(json::Value mount) {
  return {mount["destination"].as<std::string>(), mount["source"].get<std::string>(),
          mount["effective"].as<std::string>()};
}

Inspection::Guard read_guard(json::Value guard) {
  return {guard["path"].as<std::string>(), guard["effect"].as<std::string>()};
}

Inspection read_plan(json::Value plan) {
  const json::Value limits = plan["limits"];
  return {.working_dir = plan["working_dir"].as<std::string>(),
          .environment = plan["environment"].as<std::vector<std::string>>(),
          .network = plan["network"].as<std::string>(),
          .memory_bytes = limits["memory_bytes"].as<uint64_t>(),
          .pids = limits["pids"].as<uint64_t>(),
          .cpus = limits["millicpus"].as<double>() / 1000,
          .deadline = std::chrono::nanoseconds(limits["deadline_ns"].as<int64_t>()),
          .mounts = plan["mounts"].list(read_mount),
          .guards = plan["guards"].list(read_guard)};
}

Result<Inspection> plan_of(std::span<const std::string> argv, const Policy& policy, const Options& options) {
  std::vector<std::string> words{"plan", "--json", "--policy", "/dev/fd/3"};
  TRY(client::append_command(words, argv));
  TRY_ASSIGN(const sys::Fd file, client::make_sealed_file(policy.to_json()));
  return ask(std::move(words), {file}, options, read_plan);
}

Verdict read_verdict(json::Value root) {
  return {.passed = root["ok"].as<bool>(), .problems = root["problems"].as<std::vector<std::string>>()};
}

// A host that cannot be asked has not passed.
Verdict or_failed(Result<Verdict> verdict) {
  return verdict ? std::move(*verdict) : Verdict{.problems = {verdict.error().message}};
}

}  // namespace

inline namespace v1 {

Inspection inspect(const std::vector<std::string>& argv, const Policy& policy, const Options& options) {
  return client::or_throw(plan_of(argv, policy, options));
}

Verdict available(const Options& options) {
  return or_failed(ask({"doctor", "--json", "--require", "hard"}, {}, options, read_verdict));
}

Verdict confirm(const Options& options) { return or_failed(ask({"confirm", "--json"}, {}, options, read_verdict)); }

}  // namespace v1
}  // namespace cordon
