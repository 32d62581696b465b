#pragma once

#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/text.h"

// A command line as a plain table, so that only one file compiles CLI11 and only one command's parser is ever built.
namespace cordon::cli {

struct Flag {
  std::string_view name;   // "bundle", for --bundle
  char letter = 0;         // 'b', for -b
  std::string_view value;  // what help calls its value; empty for a switch
  std::string_view help;   // empty for a flag that help leaves out
};

struct Syntax {
  std::span<const Flag> flags;  // and --help, which every command has
  std::string_view operands;    // as help shows them
  size_t fewest_operands = 0;
  size_t most_operands = 0;  // with kAnyNumber, the first operand ends the flags
  bool ignores_words = false;
};

inline constexpr size_t kAnyNumber = SIZE_MAX;

// Flags are asked for by their long names.
class Arguments {
 public:
  static Result<Arguments> parse(const Syntax& syntax, std::span<const std::string> words);

  [[nodiscard]] bool has(std::string_view flag) const;
  [[nodiscard]] std::string value(std::string_view flag) const;  // the last one given, or ""
  [[nodiscard]] std::vector<std::string> values(std::string_view flag) const;
  [[nodiscard]] const std::vector<std::string>& operands() const { return operands_; }

 private:
  std::vector<std::pair<std::string_view, std::string>> given_;
  std::vector<std::string> operands_;
};

template <class Integer>
Result<Integer> parse_number(std::string_view flag, std::string_view text) {
  if (const auto number = parse_integer<Integer>(text)) return *number;
  return fail("invalid value {} for --{}: give a whole number from {} to {}", quote(text), flag,
              std::numeric_limits<Integer>::min(), std::numeric_limits<Integer>::max());
}

// `command` is what a user types ahead of the flags.
std::string help_text(std::string_view command, std::string_view summary, const Syntax& syntax);

}  // namespace cordon::cli
