#include "survey/git_config.h"

#include <algorithm>

#include "base/text.h"

namespace cordon::survey {
namespace {

bool is_space(char letter) { return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n'; }

bool is_key_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
         letter == '-';
}

std::string_view without_mark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

// Git holds paths as C strings.
std::string up_to_nul(std::string_view text) { return std::string(take_until(text, '\0')); }

class ConfigParser {
 public:
  explicit ConfigParser(std::string_view text) : text_(without_mark(text)) {}

  GitSettings parse() {
    while (!text_.empty()) {
      if (is_key_letter(text_.front())) {
        read_setting();
      } else if (const char letter = next(); letter == '[') {
        read_section();
      } else if (!is_space(letter)) {
        skip_line();
      }
    }
    return std::move(settings_);
  }

 private:
  // The end of the text and CRLF both read as a newline.
  char next() {
    if (text_.starts_with("\r\n")) text_.remove_prefix(1);
    if (text_.empty()) return '\n';
    const char letter = text_.front();
    text_.remove_prefix(1);
    return letter;
  }

  void skip_line() { take_until(text_, '\n'); }

  // Keeps only whether there is a subsection: `[a "b"]` and `[a.b]` both give "a.".
  void read_section() {
    section_.clear();
    bool in_subsection = false;
    bool in_quotes = false;
    for (char letter = next(); letter != '\n' && (letter != ']' || in_quotes); letter = next()) {
      if (in_quotes && letter == '\\') next();
      if (letter == '"') in_quotes = !in_quotes;
      if (!in_subsection) section_ += is_key_letter(letter) ? letter : '.';
      in_subsection |= !is_key_letter(letter);
    }
    section_ = lower_case(section_);
  }

  void read_setting() {
    std::string key;
    while (!text_.empty() && is_key_letter(text_.front())) key += next();
    char letter = next();
    while (letter == ' ' || letter == '\t') letter = next();
    if (letter == '=') return keep(lower_case(key), up_to_nul(read_value()));
    if (letter != '\n') skip_line();
  }

  std::string read_value() {
    std::string value;
    std::string spaces;  // which count only when more follows
    bool in_quotes = false;
    for (char letter = next(); letter != '\n'; letter = next()) {
      if (!in_quotes && (letter == '#' || letter == ';')) {
        skip_line();
        break;
      }
      if (!in_quotes && is_space(letter)) {
        if (!value.empty()) spaces += letter;
        continue;
      }
      value += spaces;
      spaces.clear();
      if (letter == '"') {
        in_quotes = !in_quotes;
      } else if (letter != '\\') {
        value += letter;
      } else if (const char escaped = next(); escaped != '\n') {
        value += escaped == 'n' ? '\n' : escaped == 't' ? '\t' : escaped == 'b' ? '\b' : escaped;
      }
    }
    return value;
  }

  void keep(std::string_view key, std::string value) {
    if (value.empty()) return;
    if (key == "path" && (section_ == "include" || section_ == "includeif.")) return add(settings_.includes, value);
    if (section_ == "extensions" && key == "objectformat") settings_.uses_sha256 = value == "sha256";
    if (section_ != "core") return;
    if (key == "hookspath") add(settings_.hook_folders, value);
    if (key == "worktree") add(settings_.work_trees, value);
    if (key == "fsmonitor" && value != "true" && value != "false") add(settings_.programs, value);
  }

  // Some releases of git turn a bare tab inside a value into a space, and others keep it.
  static void add(std::vector<std::string>& values, std::string& value) {
    values.push_back(value);
    std::ranges::replace(value, '\t', ' ');
    if (value != values.back()) values.push_back(value);
  }

  std::string_view text_;
  std::string section_;
  GitSettings settings_;
};

// A path in double quotes, with C's escapes.
std::optional<std::string> unquote(std::string_view line) {
  constexpr std::string_view kEscapes = "abfnrtv\\\"";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\\"";
  if (!line.starts_with('"')) return std::nullopt;
  std::string path;
  for (size_t i = 1; i < line.size(); ++i) {
    if (line[i] == '"') return path;
    if (line[i] != '\\') {
      path += line[i];
    } else if (const size_t escape = ++i < line.size() ? kEscapes.find(line[i]) : kEscapes.npos;
               escape != kEscapes.npos) {
      path += kMeanings[escape];
    } else if (const auto octal = parse_integer<uint8_t>(line.substr(i, 3), 8)) {
      path += static_cast<char>(*octal);
      i += 2;
    } else {
      break;
    }
  }
  return std::nullopt;
}

}  // namespace

GitSettings parse_git_config(std::string_view text) { return ConfigParser(text).parse(); }

std::string parse_path_file(std::string_view text) {
  return up_to_nul(without_mark(text.substr(0, text.find_last_not_of("\r\n") + 1)));
}

std::optional<std::string> parse_gitfile(std::string_view text) {
  constexpr std::string_view kPrefix = "gitdir: ";
  const std::string line = parse_path_file(text);
  if (!line.starts_with(kPrefix) || line.size() == kPrefix.size()) return std::nullopt;
  return line.substr(kPrefix.size());
}

std::vector<std::string> parse_alternates(std::string_view text) {
  std::vector<std::string> paths;
  for (const std::string_view line : split(without_mark(text), '\n')) {
    if (line.starts_with('#')) continue;
    paths.push_back(up_to_nul(unquote(line).value_or(std::string(line))));
    // Git keeps the CR; the store that the user meant has none.
    if (paths.back().ends_with('\r')) paths.push_back(parse_path_file(paths.back()));
  }
  std::erase(paths, "");
  return paths;
}

bool is_git_head(std::string_view text) {
  constexpr size_t kShortestHash = 40;
  text = without_mark(text);
  if (text.starts_with("ref:")) return trim(text.substr(4)).starts_with("refs/");
  return std::min(text.find_first_not_of("0123456789abcdefABCDEF"), text.size()) >= kShortestHash;
}

}  // namespace cordon::survey
