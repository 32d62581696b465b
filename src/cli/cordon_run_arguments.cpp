#include "cli/cordon_run_arguments.h"

#include <algorithm>

#include "ops/sealing.h"
#include "policy/run_settings.h"
#include "sys/file.h"

namespace cordon::cli {
namespace {

using policy::Variable;

constexpr Flag kPolicy{"policy", 0, "FILE", "Grant only what FILE and the options list"};
constexpr Flag kEnv{"env", 0, "NAME[=VALUE]", "Set a variable, or pass yours"};
constexpr Flag kUnsetEnv{"unset-env", 0, "NAME", "Leave a variable out"};
constexpr Flag kSealed{"sealed", 0, "", "Run under a grant of the host policy"};
constexpr Flag kContract{"workload-contract", 0, "FILE", "With --sealed: the grant, its revision and the epoch"};
constexpr Flag kHelp{"help", 'h'};

// The kernel would open a descriptor's file afresh, and refuses that for a socket or for another user's pipe.
Result<std::string> read_policy_text(const std::string& path) {
  constexpr std::string_view kDescriptors = "/dev/fd/";
  const auto number =
      path.starts_with(kDescriptors) ? parse_integer<int>(path.substr(kDescriptors.size())) : std::nullopt;
  if (!number || ::lseek(*number, 0, SEEK_CUR) >= 0) return sys::read_file(sys::kCwd, path, policy::kLargestRunPolicy);
  return in_context(quote(path), sys::read_all(sys::BorrowedFd(*number), policy::kLargestRunPolicy));
}

// Not CLI11: budgets stand among the options, and their order counts.
class Parser {
 public:
  Parser(std::span<const std::string> words, std::span<const Flag> own_flags) : rest_(words), own_flags_(own_flags) {}

  Result<RunArguments> parse() {
    while (!rest_.empty() && (rest_.front().starts_with('-') || rest_.front().starts_with('+'))) {
      const std::string_view word = take_word();
      if (word == "--") break;
      TRY(word.starts_with('+') ? policy::set_budget(flags_, word) : read_option(word));
    }
    if (is_sealed_ == parsed_.request.contract.empty())
      return fail("--sealed and --workload-contract FILE go together");
    policy::merge(parsed_.request.policy, flags_);
    parsed_.request.command.assign(rest_.begin(), rest_.end());
    return std::move(parsed_);
  }

 private:
  std::string_view take_word() { return std::exchange(rest_, rest_.subspan(1)).front(); }

  Result<> read_option(std::string_view word) {
    const size_t equals = word.find('=');
    const std::string_view spelled = word.substr(0, equals);
    std::vector<Flag> flags = run_flags();
    flags.insert(flags.end(), own_flags_.begin(), own_flags_.end());
    flags.push_back(kHelp);
    const auto flag = std::ranges::find_if(flags, [&](const Flag& each) {
      return spelled.starts_with("--") ? spelled.substr(2) == each.name
                                       : spelled.size() == 2 && spelled[1] == each.letter;
    });
    if (flag == flags.end()) return fail("unknown option {}; see cordon --help", quote(spelled));
    if (equals != std::string_view::npos) return in_context(spelled, apply(*flag, word.substr(equals + 1)));
    if (flag->value.empty()) return in_context(spelled, apply(*flag, "true"));
    if (rest_.empty() || rest_.front() == "--") return fail("{} needs a value: {}", spelled, flag->value);
    return in_context(spelled, apply(*flag, take_word()));
  }

  Result<> apply(const Flag& flag, std::string_view value) {
    const auto settings = policy::run_settings();
    if (const auto setting = std::ranges::find(settings, flag.name, &policy::Setting::flag);
        setting != settings.end()) {
      return policy::set_from_text(flags_, *setting, value);
    }
    if (flag.name == kPolicy.name) return add_policy(std::string(value));
    if (flag.name == kContract.name) {
      TRY_ASSIGN(parsed_.request.contract, ops::read_contract_file(std::string(value)));
      return {};
    }
    if (flag.name == kUnsetEnv.name) return policy::set_variable(flags_, value, {Variable::Kind::kUnset});
    if (flag.name == kEnv.name) {
      const auto kind = value.find('=') == std::string_view::npos ? Variable::Kind::kPassed : Variable::Kind::kSet;
      const std::string_view name = take_until(value, '=');
      return policy::set_variable(flags_, name, {kind, std::string(value)});
    }
    if (flag.value.empty() && value != "true") return fail("it takes no value");
    if (flag.name == kHelp.name) {
      parsed_.wants_help = true;
    } else if (flag.name == kSealed.name) {
      is_sealed_ = true;
    } else {
      parsed_.own[flag.name] = flag.value.empty() ? "" : value;
    }
    return {};
  }

  Result<> add_policy(const std::string& path) {
    TRY_ASSIGN(const std::string text, read_policy_text(path));
    TRY_ASSIGN(const policy::RunPolicy read, policy::parse_run_policy(text, path));
    policy::merge(parsed_.request.policy, read);
    parsed_.request.grants_defaults = false;
    return {};
  }

  std::span<const std::string> rest_;
  std::span<const Flag> own_flags_;
  policy::RunPolicy flags_;
  RunArguments parsed_;
  bool is_sealed_ = false;
};

}  // namespace

std::vector<Flag> run_flags() {
  std::vector<Flag> flags{kPolicy, kEnv, kUnsetEnv, kSealed, kContract};
  for (const policy::Setting& setting : policy::run_settings())
    flags.push_back({setting.flag, 0, setting.value, setting.help});
  return flags;
}

Result<RunArguments> parse_run_arguments(std::span<const std::string> words, std::span<const Flag> own_flags) {
  auto parsed = Parser(words, own_flags).parse();
  if (!parsed) parsed.error().status = policy::kStatusUsage;
  return parsed;
}

}  // namespace cordon::cli
