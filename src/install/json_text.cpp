#include "install/json_text.h"

#include <algorithm>
#include <vector>

#include "install/change.h"
#include "json/tree.h"
#include "json/writer.h"

namespace cordon::install {
namespace {

struct Member {
  std::string key;
  size_t start;  // of the key
  size_t value;
  size_t end;
};

struct Object {
  size_t open;
  size_t close;
  std::vector<Member> members;

  [[nodiscard]] auto find(std::string_view key) const { return std::ranges::find(members, key, &Member::key); }
};

size_t end_of_string(std::string_view text, size_t at) {
  for (++at; text[at] != '"'; ++at) {
    if (text[at] == '\\') ++at;
  }
  return at + 1;
}

size_t end_of_value(std::string_view text, size_t at) {
  if (text[at] == '"') return end_of_string(text, at);
  if (text[at] != '{' && text[at] != '[') return text.find_first_of(",} \t\r\n", at);
  size_t depth = 0;
  do {
    if (text[at] == '{' || text[at] == '[') ++depth;
    if (text[at] == '}' || text[at] == ']') --depth;
    at = text[at] == '"' ? end_of_string(text, at) : at + 1;
  } while (depth > 0);
  return at;
}

Object scan_object(std::string_view text, size_t open) {
  Object object{open, text.find_first_of("\"}", open), {}};
  while (text[object.close] == '"') {
    const size_t start = object.close;
    const size_t key_end = end_of_string(text, start);
    const size_t value = text.find_first_not_of(": \t\r\n", key_end);
    const auto key = json::parse_tree(text.substr(start, key_end - start), json::ByteEscapes::kRefused);
    object.members.push_back({key ? std::string(key->text(0)) : "", start, value, end_of_value(text, value)});
    object.close = text.find_first_of("\"}", object.members.back().end);
  }
  return object;
}

class Layout {
 public:
  // Follows the first member of the outermost object.
  explicit Layout(std::string_view text) : newline_(line_ending(text)) {
    const Object root = scan_object(text, text.find('{'));
    if (root.members.empty()) return;
    const std::string_view gap = text.substr(root.open + 1, root.members.front().start - root.open - 1);
    const size_t last_break = gap.rfind('\n');
    if (last_break == std::string_view::npos) {
      newline_.clear();
    } else {
      indent_ = gap.substr(last_break + 1);
    }
  }

  [[nodiscard]] std::string gap(size_t depth) const {
    std::string text = newline_;
    for (size_t level = 0; level < depth && !newline_.empty(); ++level) text += indent_;
    return text;
  }

  // What belongs under the first `depth` of `keys`.
  [[nodiscard]] std::string value(std::span<const std::string_view> keys, size_t depth, std::string_view leaf) const {
    if (depth == keys.size()) return std::string(leaf);
    return "{" + member(keys, depth, leaf) + gap(depth) + "}";
  }

  [[nodiscard]] std::string member(std::span<const std::string_view> keys, size_t depth, std::string_view leaf) const {
    return gap(depth + 1) + string_literal(keys[depth]) + ": " + value(keys, depth + 1, leaf);
  }

 private:
  std::string newline_;
  std::string indent_ = "  ";
};

void splice(std::string& text, size_t start, size_t end, std::string_view with) {
  text.replace(start, end - start, with);
}

}  // namespace

std::string string_literal(std::string_view text) { return json::Writer().value(text).take(); }

std::string set_json_string(std::string text, std::span<const std::string_view> keys, std::string_view value) {
  return set_json_literal(std::move(text), keys, string_literal(value));
}

std::string set_json_literal(std::string text, std::span<const std::string_view> keys, std::string_view value) {
  const Layout layout(text);
  size_t at = text.find('{');
  size_t depth = 0;
  for (; depth < keys.size() && text[at] == '{'; ++depth) {
    const Object object = scan_object(text, at);
    if (object.members.empty()) break;
    const auto member = object.find(keys[depth]);
    if (member == object.members.end()) {
      text.insert(object.members.back().end, "," + layout.member(keys, depth, value));
      return text;
    }
    at = member->value;
  }
  splice(text, at, end_of_value(text, at), layout.value(keys, depth, value));
  return text;
}

std::string erase_json_member(std::string text, std::span<const std::string_view> keys) {
  std::vector<Object> way{scan_object(text, text.find('{'))};
  for (const std::string_view key : keys.first(keys.size() - 1)) {
    way.push_back(scan_object(text, way.back().find(key)->value));
  }
  while (way.size() > 1 && way.back().members.size() == 1) way.pop_back();
  const Object& object = way.back();
  const auto member = object.find(keys[way.size() - 1]);
  if (object.members.size() == 1) {
    splice(text, object.open + 1, object.close, "");
  } else if (member == object.members.begin()) {
    splice(text, member->start, std::next(member)->start, "");
  } else {
    splice(text, std::prev(member)->end, member->end, "");
  }
  return text;
}

}  // namespace cordon::install
