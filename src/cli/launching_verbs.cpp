#include <array>

#include "cli/requests.h"
#include "cli/verb.h"
#include "ops/bundle.h"
#include "ops/create.h"
#include "ops/exec.h"
#include "ops/host_policy_file.h"
#include "ops/reporting.h"
#include "spec/parse.h"

namespace cordon::cli {
namespace {

constexpr Flag kConsoleSocket{"console-socket", 0, "PATH", "a Unix socket that receives the terminal's master"};
constexpr Flag kPidFile{"pid-file", 0, "FILE", "write the pid to this file"};
constexpr Flag kPidfdSocket{"pidfd-socket", 0, "PATH", "a Unix socket that receives a pidfd"};
constexpr Flag kPreserveFds{"preserve-fds", 0, "N", "pass on N descriptors, from 3 up"};
constexpr Flag kDetach{"detach", 'd', "", "return once the command is running"};

constexpr auto kRunFlags = std::to_array<Flag>({
    {"bundle", 'b', "FOLDER", "the folder of config.json; default the current one"},
    kConsoleSocket,
    kPidFile,
    kPidfdSocket,
    kPreserveFds,
    {"no-pivot", 0, "", ""},
    {"no-new-keyring", 0, "", ""},
    {"no-subreaper", 0, "", ""},
    kDetach,
    {"keep", 0, "", "do not delete the container when it ends"},
});
constexpr auto kCreateFlags = std::span(kRunFlags).first(kRunFlags.size() - 2);

constexpr auto kExecFlags = std::to_array<Flag>({
    {"process", 'p', "FILE", "a process.json, in place of the command and the flags that describe it"},
    {"tty", 't', "", "give the process a terminal"},
    {"env", 'e', "NAME=VALUE", "set a variable"},
    {"cwd", 0, "FOLDER", "the working folder"},
    {"user", 'u', "UID[:GID]", "the user"},
    {"additional-gids", 'g', "GID", "add a group"},
    kDetach,
    kConsoleSocket,
    kPidFile,
    kPidfdSocket,
    kPreserveFds,
    {"cap", 'c', "NAME", ""},
    {"apparmor", 0, "PROFILE", ""},
    {"process-label", 0, "LABEL", ""},
    {"no-new-privs", 0, "", ""},
    {"cgroup", 0, "PATH", ""},
    {"ignore-paused", 0, "", ""},
});

Result<ops::ConnectionOptions> connection_options(const Arguments& arguments) {
  ops::ConnectionOptions options{arguments.value(kConsoleSocket.name), arguments.value(kPidFile.name),
                                 arguments.value(kPidfdSocket.name)};
  if (arguments.has(kPreserveFds.name)) {
    TRY_ASSIGN(options.preserved_fds, parse_number<uint16_t>(kPreserveFds.name, arguments.value(kPreserveFds.name)));
  }
  return options;
}

Result<ops::Job> load_job(const Invocation& call, const ContainerId& id, ops::ConnectionOptions connection) {
  TRY_ASSIGN(std::string bundle, bundle_folder(call.arguments));
  TRY_ASSIGN(policy::HostPolicy policy, ops::load_host_policy(call.host_policy));
  TRY_ASSIGN(spec::Spec spec, ops::load_config(bundle));
  return ops::Job{id, std::move(spec), std::move(policy), std::move(bundle), call.host_policy, std::move(connection)};
}

using Launch = Result<int> (*)(const Invocation&, ops::Job, launch::PrivateNetwork&);

Result<ops::ConnectionOptions> prepare(const Arguments& arguments) {
  if (arguments.has("no-pivot")) {
    return fail("--no-pivot is refused, as it leaves the host's root within the container's reach; remove the flag");
  }
  TRY_ASSIGN(ops::ConnectionOptions connection, connection_options(arguments));
  TRY(ops::prepare_to_launch(connection.preserved_fds));
  return connection;
}

Result<int> with_job(const Invocation& call, Launch launch) {
  TRY_ASSIGN(const ContainerId id, call.id());
  const auto report = [&](const Error& cause) { ops::report_refusal(call.context, id, cause); };
  TRY_ASSIGN(ops::ConnectionOptions connection, prepare(call.arguments).or_else(report));
  launch::PrivateNetwork network;
  TRY_ASSIGN(ops::Job job, load_job(call, id, std::move(connection)).or_else(report));
  return launch(call, std::move(job), network);
}

Result<int> create_job(const Invocation& call, ops::Job job, launch::PrivateNetwork& network) {
  return exit_status(ops::create(call.context, std::move(job), network));
}

Result<int> run_job(const Invocation& call, ops::Job job, launch::PrivateNetwork& network) {
  if (call.arguments.has(kDetach.name)) return exit_status(ops::run_detached(call.context, std::move(job), network));
  TRY_ASSIGN(const ops::RunOutcome outcome,
             ops::run(call.context, std::move(job), network, call.arguments.has("keep")));
  if (!outcome.clean_up) call.log.error(outcome.clean_up.error().message);
  return outcome.status;
}

Result<spec::Process> requested_process(const Arguments& arguments, const store::State& state) {
  if (arguments.has("process")) {
    TRY_ASSIGN(const std::string text, read_request("process", arguments.value("process")));
    return in_context("--process", spec::parse_process(text));
  }
  if (state.bundle.empty()) return fail("the container has no bundle to take a process from; give --process");
  TRY_ASSIGN(spec::Spec spec, ops::load_config(state.bundle));
  return process_from_flags(std::move(spec.process), arguments);
}

Result<int> exec(const Invocation& call) {
  const Arguments& arguments = call.arguments;
  if (const std::string cgroup = arguments.value("cgroup"); !cgroup.empty() && cgroup != "/") {
    return fail("--cgroup is refused, as a container has one cgroup; remove the flag");
  }
  TRY_ASSIGN(const ContainerId id, call.id());
  TRY_ASSIGN(const ops::ConnectionOptions connection, connection_options(arguments));
  TRY(ops::prepare_to_exec(connection.preserved_fds));
  const auto process = [&](const store::State& state) { return requested_process(arguments, state); };
  return ops::exec(call.context, {id, process, connection, arguments.has(kDetach.name)});
}

Result<int> refuse_checkpoints(const Invocation&) {
  return fail("checkpoint and restore are not supported, as a restored process would bypass the hardening");
}

// So that an engine gets the refusal and not a complaint about a flag.
constexpr Syntax kIgnored{.most_operands = kAnyNumber, .ignores_words = true};

constexpr auto kVerbs = std::to_array<Verb>({
    {"create",
     "Make a container, ready to start.",
     {kCreateFlags, "ID", 1, 1},
     [](const Invocation& call) { return with_job(call, create_job); },
     true},
    {"run",
     "Create and start a container, wait for it and delete it.",
     {kRunFlags, "ID", 1, 1},
     [](const Invocation& call) { return with_job(call, run_job); },
     true},
    {"exec", "Run a command in a running container.", {kExecFlags, "ID [COMMAND]...", 1, kAnyNumber}, exec, true},
    {"checkpoint", "", kIgnored, refuse_checkpoints},
    {"restore", "", kIgnored, refuse_checkpoints},
});

}  // namespace

std::span<const Verb> launching_verbs() { return kVerbs; }

}  // namespace cordon::cli
