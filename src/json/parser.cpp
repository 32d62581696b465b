#include <yajl/yajl_parse.h>

#include <algorithm>
#include <memory>

#include "base/text.h"
#include "base/utf8.h"
#include "json/tree.h"
#include "json/unicode.h"

namespace cordon::json {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

const unsigned char* as_bytes(const char* text) { return reinterpret_cast<const unsigned char*>(text); }
std::string_view as_text(const unsigned char* bytes, size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

// Builds a Tree from yajl's events, and makes the checks that yajl leaves out.
class Parser {
 public:
  Parser(std::string_view text, ByteEscapes byte_escapes, size_t most_values)
      : text_(text),
        byte_escapes_(byte_escapes),
        most_values_(most_values),
        yajl_(yajl_alloc(&kCallbacks, nullptr, this), yajl_free) {
    yajl_config(yajl_.get(), yajl_dont_validate_strings, 1);   // its check lets overlong forms through
    yajl_config(yajl_.get(), yajl_allow_trailing_garbage, 1);  // its check lets an unfinished token through
    // The most that can be needed. Pages that are never touched cost nothing, and growing would copy.
    tree_.nodes.reserve(std::min(text.size() / 2 + kDeepest, most_values) + 2);
    tree_.bytes.reserve(text.size());
  }

  Result<Tree> run() {
    // yajl takes these for white space, and no engine does.
    if (const size_t odd = std::min(text_.find('\f'), text_.find('\v')); odd != std::string_view::npos) {
      return failure(odd, cordon::format("invalid JSON (unexpected {})", quote(text_.substr(odd, 1))));
    }
    const yajl_status status = yajl_parse(yajl_.get(), as_bytes(text_.data()), text_.size());
    const size_t stop = consumed();
    if (tree_.nodes.size() > most_values_) return fail("the JSON has more than {} values and keys", most_values_);
    if (status == yajl_status_client_canceled) return failure(stop - 1, fault_);
    if (status != yajl_status_ok) return syntax_failure(stop);
    if (!open_.empty() || yajl_complete_parse(yajl_.get()) != yajl_status_ok) {
      return failure(text_.size(), "the text ends before the JSON is complete");
    }
    if (const size_t extra = text_.find_first_not_of(kSpace, stop); extra != std::string_view::npos) {
      return failure(extra, "more text follows the end of the JSON");
    }
    return std::move(tree_);
  }

 private:
  static const yajl_callbacks kCallbacks;

  [[nodiscard]] size_t consumed() const { return yajl_get_bytes_consumed(yajl_.get()); }
  [[nodiscard]] uint32_t next_index() const { return static_cast<uint32_t>(tree_.nodes.size()); }

  int refuse(std::string_view fault) {
    fault_ = fault;
    return 0;
  }

  int add(Kind kind, size_t offset = 0, size_t extent = 0) {
    tree_.nodes.push_back(
        Tree::Node{static_cast<uint32_t>(offset), static_cast<uint32_t>(extent) & Tree::kLargestExtent, kind});
    after_key_ = false;
    return tree_.nodes.size() <= most_values_ ? 1 : 0;
  }

  int add_text(Kind kind, std::string_view text) {
    tree_.bytes += text;
    return add(kind, tree_.bytes.size() - text.size(), text.size());
  }

  // The string that yajl has just read, as it was written.
  [[nodiscard]] std::string_view last_literal() const {
    const size_t closing = consumed() - 1;
    size_t opening = text_.rfind('"', closing - 1);
    while (opening > 0 && text_[opening - 1] == '\\') opening = text_.rfind('"', opening - 1);
    return text_.substr(opening + 1, closing - opening - 1);
  }

  int add_string(std::string_view decoded) {
    // yajl points into the text unless there were escapes.
    const bool plain = decoded.data() + decoded.size() + 1 == text_.data() + consumed();
    const std::string_view literal = plain ? decoded : last_literal();
    if (!is_utf8(literal)) return refuse("a string is not valid UTF-8; save the file as UTF-8");
    if (plain) return add_text(Kind::kString, decoded);
    const std::string_view fault = fault_in_escapes(literal, byte_escapes_ == ByteEscapes::kDecoded);
    if (!fault.empty()) return refuse(fault);
    const size_t start = tree_.bytes.size();
    append_restoring_bytes(tree_.bytes, decoded);
    return add(Kind::kString, start, tree_.bytes.size() - start);
  }

  int add_key(std::string_view decoded) {
    if (add_string(decoded) == 0) return 0;
    after_key_ = true;
    return 1;
  }

  int open(Kind kind) {
    if (open_.size() == kDeepest) return refuse(cordon::format("the JSON nests more than {} deep", kDeepest));
    open_.push_back(next_index());
    return add(kind, 0, Tree::kLargestExtent);
  }

  int close() {
    tree_.nodes[open_.back()].extent = next_index() & Tree::kLargestExtent;
    open_.pop_back();
    return 1;
  }

  int close_object() {
    keys_.clear();
    for (uint32_t key = open_.back() + 1; key < next_index(); key = tree_.after(key + 1)) keys_.push_back(key);
    std::ranges::sort(keys_, [this](uint32_t a, uint32_t b) { return tree_.text(a) < tree_.text(b); });
    const auto twin =
        std::ranges::adjacent_find(keys_, [this](uint32_t a, uint32_t b) { return tree_.text(a) == tree_.text(b); });
    if (twin == keys_.end()) return close();
    culprit_ = *twin + 1;
    return refuse("duplicate key in the object that ends");
  }

  // The field that was being read.
  std::string current_path() {
    if (culprit_ != 0) return tree_.path_of(culprit_);
    if (open_.empty()) return {};
    if (tree_.nodes[open_.back()].kind == Kind::kObject && !after_key_) return tree_.path_of(open_.back());
    add(Kind::kNull);
    return tree_.path_of(next_index() - 1);
  }

  // A remedy follows "; " in `fault`, and goes after the position.
  [[gnu::cold]] Failure failure(size_t offset, std::string_view fault) {
    const std::string_view before = text_.substr(0, offset);
    const std::string_view line = before.substr(before.rfind('\n') + 1);
    const auto column = std::ranges::count_if(line, [](char byte) { return (byte & 0xc0) != 0x80; });
    const std::string path = current_path();
    const size_t remedy = std::min(fault.find("; "), fault.size());
    return fail("{}{}{} at line {}, column {}{}", path, path.empty() ? "" : ": ", fault.substr(0, remedy),
                std::ranges::count(before, '\n') + 1, column + 1, fault.substr(remedy));
  }

  [[gnu::cold]] Failure syntax_failure(size_t stop) {
    unsigned char* raw = yajl_get_error(yajl_.get(), 0, nullptr, 0);
    const std::string message = reinterpret_cast<const char*>(raw);
    yajl_free_error(yajl_.get(), raw);
    std::string_view cause = message;
    take_until(cause, ':');
    cause = trim(cause);
    if (cause.ends_with('.')) cause.remove_suffix(1);
    if (cause.find("comment") != std::string_view::npos) return failure(stop, "JSON has no comments, but one starts");
    if (cause == "invalid char in json text") {
      const std::string_view rest = text_.substr(stop - 1);
      const std::string character = quote(rest.substr(0, std::max<size_t>(character_length(rest), 1)));
      return failure(stop - 1, cordon::format("invalid JSON (unexpected {})", character));
    }
    const size_t last = text_.find_last_not_of(kSpace, stop > 1 ? stop - 2 : 0);
    if (last < stop && text_[last] == ',' && (text_[stop - 1] == '}' || text_[stop - 1] == ']')) {
      return failure(last, "JSON allows no comma after the last item, but there is one");
    }
    return failure(stop - 1, cordon::format("invalid JSON ({})", cause));
  }

  static Parser& self(void* context) { return *static_cast<Parser*>(context); }

  std::string_view text_;
  ByteEscapes byte_escapes_;
  size_t most_values_;
  std::unique_ptr<yajl_handle_t, decltype(&yajl_free)> yajl_;
  Tree tree_;
  std::vector<uint32_t> open_;
  std::vector<uint32_t> keys_;
  bool after_key_ = false;
  std::string fault_;
  uint32_t culprit_ = 0;
};

constinit const yajl_callbacks Parser::kCallbacks{
    .yajl_null = [](void* p) { return self(p).add(Kind::kNull); },
    .yajl_boolean = [](void* p, int value) { return self(p).add(value != 0 ? Kind::kTrue : Kind::kFalse); },
    .yajl_number =
        [](void* p, const char* text, size_t size) {
          return self(p).add_text(Kind::kNumber, {text, size});
        },
    .yajl_string = [](void* p, const unsigned char* text, size_t n) { return self(p).add_string(as_text(text, n)); },
    .yajl_start_map = [](void* p) { return self(p).open(Kind::kObject); },
    .yajl_map_key = [](void* p, const unsigned char* text, size_t n) { return self(p).add_key(as_text(text, n)); },
    .yajl_end_map = [](void* p) { return self(p).close_object(); },
    .yajl_start_array = [](void* p) { return self(p).open(Kind::kArray); },
    .yajl_end_array = [](void* p) { return self(p).close(); },
};

// JSON starts with an ASCII character, so a wider encoding shows as a mark or as a zero byte beside that character.
bool is_utf16(std::string_view text) {
  return text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") ||
         (text.size() >= 2 && (text[0] == '\0') != (text[1] == '\0'));
}

}  // namespace

Result<Tree> parse_tree(std::string_view text, ByteEscapes byte_escapes, size_t most_values) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.size() >= Tree::kLargestExtent) return fail("the JSON is larger than 256 MiB");
  if (is_utf16(text)) return fail("the text is UTF-16 or UTF-32; save the file as UTF-8");
  if (text.find_first_not_of(kSpace) == std::string_view::npos) return fail("expected JSON, but the text is empty");
  return Parser(text, byte_escapes, most_values).run();
}

}  // namespace cordon::json
