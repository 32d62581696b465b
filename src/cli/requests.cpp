#include "cli/requests.h"

#include "cli/entry.h"
#include "spec/parse.h"
#include "sys/file.h"

namespace cordon::cli {
namespace {

constexpr auto kUnappliedFlags = std::span(kUpdateFlags).last(5);

// The kernel reads the highest id as "leave it as it is".
Result<uint32_t> parse_id(std::string_view flag, std::string_view text) {
  if (const auto id = parse_integer<uint32_t>(text); id && *id != UINT32_MAX) return *id;
  return fail("invalid value {} for --{}: give a numeric id", quote(text), flag);
}

Result<> read_user(const Arguments& arguments, spec::User& user) {
  for (const std::string& group : arguments.values("additional-gids")) {
    TRY_ASSIGN(user.groups.emplace_back(), parse_id("additional-gids", group));
  }
  if (!arguments.has("user")) return {};
  const std::string text = arguments.value("user");
  const size_t colon = text.find(':');
  TRY_ASSIGN(user.uid, parse_id("user", text.substr(0, colon)));
  if (colon == std::string::npos) return {};
  TRY_ASSIGN(user.gid, parse_id("user", text.substr(colon + 1)));
  return {};
}

template <class Integer>
Result<> read_number(const Arguments& arguments, std::string_view flag, std::optional<Integer>& out) {
  if (!arguments.has(flag)) return {};
  TRY_ASSIGN(out, parse_number<Integer>(flag, arguments.value(flag)));
  return {};
}

Result<> read_size(const Arguments& arguments, std::string_view flag, std::optional<int64_t>& out) {
  if (!arguments.has(flag) || arguments.value(flag) == "-1") return read_number(arguments, flag, out);
  TRY_ASSIGN(const Bytes size, in_context(cordon::format("--{}", flag), Bytes::parse(arguments.value(flag))));
  out = static_cast<int64_t>(std::min<uint64_t>(size.count, INT64_MAX));
  return {};
}

Result<> read_list(const Arguments& arguments, std::string_view flag, std::string& out) {
  if (!arguments.has(flag)) return {};
  out = arguments.value(flag);
  TRY(in_context(cordon::format("--{}", flag), spec::parse_cpu_list(out)));
  return {};
}

Result<> read_cpu_flags(const Arguments& arguments, spec::Resources& resources) {
  TRY(read_number(arguments, "cpu-quota", resources.cpu_quota));
  TRY(read_number(arguments, "cpu-period", resources.cpu_period));
  TRY(read_number(arguments, "cpu-share", resources.cpu_shares));
  TRY(read_number(arguments, "cpu-idle", resources.cpu_idle));
  TRY(read_number(arguments, "cpu-burst", resources.cpu_burst));
  TRY(read_number(arguments, "cpu-rt-runtime", resources.cpu_realtime_runtime));
  TRY(read_list(arguments, "cpuset-cpus", resources.cpus));
  return read_list(arguments, "cpuset-mems", resources.memory_nodes);
}

}  // namespace

Result<std::string> bundle_folder(const Arguments& arguments) {
  std::string named = arguments.value("bundle");
  if (named.starts_with('/')) return named;
  if (named.empty()) return working_folder();
  TRY_ASSIGN(const sys::Fd folder, in_context("--bundle", sys::open(named, O_PATH | O_DIRECTORY)));
  return sys::path_of(folder);
}

Result<std::string> read_request(std::string_view flag, const std::string& path) {
  return in_context(cordon::format("--{}", flag),
                    path == "-" ? sys::read_all(sys::BorrowedFd(STDIN_FILENO), spec::kLargestConfig)
                                : sys::read_file(sys::kCwd, path, spec::kLargestConfig));
}

Result<spec::Process> process_from_flags(spec::Process process, const Arguments& arguments) {
  process.args.assign(arguments.operands().begin() + 1, arguments.operands().end());
  if (!process.args.empty() && process.args.front() == "--") process.args.erase(process.args.begin());
  if (process.args.empty()) return fail("exec args cannot be empty; give a command or --process");
  process.terminal = arguments.has("tty");
  process.console_size.reset();
  if (arguments.has("cwd")) process.cwd = arguments.value("cwd");
  if (!process.cwd.starts_with('/'))
    return fail("invalid value {} for --cwd: give an absolute path", quote(process.cwd));
  for (std::string& variable : arguments.values("env")) {
    if (variable.starts_with('=') || variable.find('=') == std::string::npos) {
      return fail("invalid value for --env: give NAME=VALUE");
    }
    process.env.push_back(std::move(variable));
  }
  for (std::string& capability : arguments.values("cap")) process.capabilities.push_back(std::move(capability));
  if (arguments.has("apparmor")) process.apparmor_profile = arguments.value("apparmor");
  if (arguments.has("process-label")) process.selinux_label = arguments.value("process-label");
  if (arguments.has("no-new-privs")) process.no_new_privileges = true;
  TRY(read_user(arguments, process.user));
  return process;
}

Result<spec::Resources> requested_resources(const Arguments& arguments) {
  spec::Resources resources;
  if (arguments.has("resources")) {
    TRY_ASSIGN(const std::string text, read_request("resources", arguments.value("resources")));
    TRY_ASSIGN(resources, in_context("--resources", spec::parse_resources(text)));
  }
  TRY(read_size(arguments, "memory", resources.memory_limit));
  TRY(read_size(arguments, "memory-reservation", resources.memory_reservation));
  TRY(read_size(arguments, "memory-swap", resources.memory_and_swap));
  TRY(read_number(arguments, "pids-limit", resources.pids_limit));
  TRY(read_number(arguments, "blkio-weight", resources.block_io.weight));
  TRY(read_cpu_flags(arguments, resources));
  for (const Flag& flag : kUnappliedFlags) {
    if (arguments.has(flag.name)) resources.unapplied_fields.push_back(cordon::format("--{}", flag.name));
  }
  return resources;
}

}  // namespace cordon::cli
