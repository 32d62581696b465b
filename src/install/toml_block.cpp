#include "install/toml_block.h"

#include "base/text.h"

namespace cordon::install {
namespace {

constexpr std::string_view kBegin = "# BEGIN cordon: `cordon install` and `cordon uninstall` rewrite these lines.";
constexpr std::string_view kEnd = "# END cordon";

struct Surroundings {
  std::string_view head;
  std::string_view tail;
  bool has_block = false;
};

Result<Surroundings> surroundings(const Content& content) {
  const std::string_view text = content ? std::string_view(*content) : "";
  const size_t begin = text.find(kBegin);
  if (begin == std::string_view::npos) return Surroundings{text, ""};
  const size_t end = text.find(kEnd, begin);
  if (end == std::string_view::npos)
    return fail("the line {} is missing; put it back after Cordon's part", quote(kEnd));
  std::string_view tail = text.substr(end);
  take_until(tail, '\n');
  return Surroundings{text.substr(0, begin), tail, true};
}

std::string fenced(std::string_view text, std::string_view newline) {
  const std::string whole = cordon::format("{}\n{}{}", kBegin, text, kEnd);
  std::string lines;
  for (const std::string_view line : split(whole, '\n')) lines.append(line).append(newline);
  return lines;
}

std::string compose(const Surroundings& around, std::string_view block, std::string_view newline) {
  std::string text(around.head);
  if (!block.empty()) {
    if (!around.has_block && !text.empty() && !text.ends_with('\n')) text += newline;
    text += fenced(block, newline);
  }
  return text.append(around.tail);
}

toml::Settings::Values others(const toml::Settings& settings, const Block& block) {
  toml::Settings::Values values = settings.values();
  std::erase_if(values, [&](const auto& value) {
    return value.first == block.spare || toml::is_under(value.first, block.entry);
  });
  return values;
}

Result<Content> keep_foreign_entry(const TomlFile& file, const Block& block) {
  const std::string name = toml::spell(block.entry);
  if (block.text.empty()) return fail("{} was not written by cordon install; remove it by hand", name);
  TRY_ASSIGN(const toml::Settings wanted, toml::Settings::parse(block.text));
  const std::string program = file.settings.text(block.program);
  if (program == wanted.text(block.program)) return file.content;
  return fail("{} names {}, and was not written by cordon install; change or remove it by hand", name, quote(program));
}

}  // namespace

Result<TomlFile> TomlFile::read(const std::string& path) {
  TRY_ASSIGN(Content content, read_settings(path));
  TRY_ASSIGN(toml::Settings settings, in_context(quote(path), toml::Settings::parse(content.value_or(""))));
  return TomlFile{path, std::move(content), std::move(settings)};
}

Result<toml::Settings> TomlFile::outside_block() const {
  TRY_ASSIGN(const Surroundings around, surroundings(content));
  return toml::Settings::parse(compose(around, "", ""));
}

Result<Content> put_block(const TomlFile& file, const Block& block) {
  TRY_ASSIGN(const Surroundings around, surroundings(file.content));
  if (!around.has_block && file.settings.has(block.entry)) return keep_foreign_entry(file, block);
  if (!around.has_block && block.text.empty()) return file.content;
  std::string text = compose(around, block.text, line_ending(file.content.value_or("")));
  const Result<toml::Settings> after = toml::Settings::parse(text);
  if (!after) {
    return fail("{} cannot be added as a table; write the tables above it with [headers], not with braces",
                toml::spell(block.entry));
  }
  if (others(*after, block) != others(file.settings, block) || (block.text.empty() && after->has(block.entry))) {
    return fail("other settings are in Cordon's part or depend on it; move them under a header of their own, after {}",
                quote(kEnd));
  }
  return text.empty() ? Content() : Content(std::move(text));
}

}  // namespace cordon::install
