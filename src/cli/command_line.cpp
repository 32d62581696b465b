#include "cli/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

namespace cordon::cli {
namespace {

constexpr Flag kHelp{"help", 'h'};

CLI::Option* declare(CLI::App& app, const Flag& flag) {
  const std::string names =
      cordon::format("--{}", flag.name) + (flag.letter == 0 ? "" : std::string(",-") + flag.letter);
  return flag.value.empty() ? app.add_flag(names)->take_last() : app.add_option(names)->take_all();
}

// CLI11 would take the word after "--log=" for its value. No real word holds a NUL, so one stands in for the empty
// value.
std::vector<std::string> marked_and_reversed(std::span<const std::string> words) {
  std::vector<std::string> marked(words.rbegin(), words.rend());
  for (std::string& word : marked) {
    if (word.starts_with("--") && word.ends_with('=')) word.push_back('\0');
  }
  return marked;
}

std::string unmarked(std::string word) {
  if (word.ends_with('\0')) word.pop_back();
  return word;
}

bool looks_like_flag(std::string_view word) { return word.size() > 1 && word[0] == '-' && !parse_integer<int>(word); }

// CLI11 leaves operands, unknown flags and the "--" in one list. It is not asked for operands, as it splits "[a,b]".
Result<std::vector<std::string>> operands_among(std::vector<std::string> rest, const Syntax& syntax) {
  for (std::string& word : rest) word = unmarked(std::move(word));
  for (auto word = rest.begin(); word != rest.end(); ++word) {
    if (*word == "--") {
      rest.erase(word);
      break;
    }
    if (looks_like_flag(*word)) return fail("flag provided but not defined: {}; see --help", quote(*word));
    if (syntax.most_operands == kAnyNumber) break;
  }
  return rest;
}

Result<> check_count(std::span<const std::string> operands, const Syntax& syntax) {
  if (operands.size() < syntax.fewest_operands) return fail("too few arguments: expected {}", syntax.operands);
  if (operands.size() > syntax.most_operands) {
    return fail("unexpected argument {}; see --help", quote(operands[syntax.most_operands]));
  }
  return {};
}

}  // namespace

Result<Arguments> Arguments::parse(const Syntax& syntax, std::span<const std::string> words) try {
  if (syntax.ignores_words) return Arguments();
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  app.prefix_command(syntax.most_operands == kAnyNumber);
  std::vector<std::pair<const Flag*, const CLI::Option*>> declared{{&kHelp, declare(app, kHelp)}};
  for (const Flag& flag : syntax.flags) declared.emplace_back(&flag, declare(app, flag));
  app.parse(marked_and_reversed(words));

  Arguments arguments;
  for (const auto& [flag, option] : declared) {
    if (option->empty() || (flag->value.empty() && !option->as<bool>())) continue;
    for (const std::string& value : option->results()) arguments.given_.emplace_back(flag->name, unmarked(value));
  }
  TRY_ASSIGN(arguments.operands_, operands_among(app.remaining(), syntax));
  if (!arguments.has(kHelp.name)) TRY(check_count(arguments.operands_, syntax));
  return arguments;
} catch (const CLI::Error& error) {
  return fail("{}; see --help", printable(error.what()));
}

bool Arguments::has(std::string_view flag) const {
  return std::ranges::any_of(given_, [&](const auto& given) { return given.first == flag; });
}

std::string Arguments::value(std::string_view flag) const {
  std::vector<std::string> all = values(flag);
  return all.empty() ? "" : std::move(all.back());
}

std::vector<std::string> Arguments::values(std::string_view flag) const {
  std::vector<std::string> found;
  for (const auto& [name, value] : given_) {
    if (name == flag) found.push_back(value);
  }
  return found;
}

std::string help_text(std::string_view command, std::string_view summary, const Syntax& syntax) {
  std::string flags;
  for (const Flag& flag : syntax.flags) {
    if (flag.help.empty()) continue;
    const std::string letter = flag.letter == 0 ? "" : cordon::format("-{},", flag.letter);
    flags += cordon::format("  {:4}{:27} {}\n", letter, cordon::format("--{} {}", flag.name, flag.value), flag.help);
  }
  const std::string usage = cordon::format("{}{} {}", command, flags.empty() ? "" : " [OPTION]...", syntax.operands);
  return cordon::format("Usage: {}\n{}\n{}{}", trim(usage), summary, flags.empty() ? "" : "\nOptions:\n", flags);
}

}  // namespace cordon::cli
