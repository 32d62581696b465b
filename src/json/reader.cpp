#include "json/reader.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "json/unicode.h"

namespace cordon::json {
namespace {

constexpr size_t kLongestShown = 64;

// Two bytes of text can become a hundred in memory, and more in the state, so a limit on size alone bounds too little.
constexpr size_t kMostValues = 250'000;

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

std::string advice_on_unknown(std::string_view key, const std::vector<std::string>& known) {
  const std::string typed = lower_case(key.substr(0, kLongestShown));
  const auto distance = [&](const std::string& name) { return edit_distance(typed, lower_case(name)); };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (2 * distance(nearest) <= std::max(nearest.size(), typed.size())) {
    return cordon::format("did you mean {}?", quote(nearest));
  }
  return cordon::format("the keys here are {}", join(known, ", "));
}

std::string describe(const Tree& tree, uint32_t index) {
  switch (tree.nodes[index].kind) {
    case Kind::kNull: return "null";
    case Kind::kFalse: return "false";
    case Kind::kTrue: return "true";
    case Kind::kNumber:
      return std::string(tree.text(index).size() > kLongestShown ? "a long number" : tree.text(index));
    case Kind::kString: return "the string " + quote(tree.text(index));
    case Kind::kArray: return "an array";
    case Kind::kObject: break;
  }
  return "an object";
}

}  // namespace

Result<Document> Document::parse(std::string_view text, Mode mode) {
  TRY_ASSIGN(Tree tree, parse_tree(text, mode == Mode::kForeign ? ByteEscapes::kRefused : ByteEscapes::kDecoded,
                                   mode == Mode::kStored ? SIZE_MAX : kMostValues));
  return Document(std::move(tree), mode);
}

Value Document::root() { return Value(this, 0).required(); }

Result<> Document::finish() {
  if (error_) return Failure(*error_);
  for (const auto& [object, known] : asked_keys_) TRY(check_keys(object, known));
  return {};
}

Result<> Document::check_keys(uint32_t object, const std::vector<std::string>& known) const {
  for (uint32_t key = object + 1; key < tree_.after(object); key = tree_.after(key + 1)) {
    if (std::ranges::find(known, tree_.text(key)) == known.end()) {
      return fail("{}: unknown key; {}", tree_.path_of(key + 1), advice_on_unknown(tree_.text(key), known));
    }
  }
  return {};
}

Value Value::operator[](std::string_view key) const {
  if (!missing_key_.empty()) return *this;
  Value found(document_, index_, key);
  if (document_->mode_ == Mode::kStrict && kind() == Kind::kObject) {
    std::vector<std::string>& asked = document_->asked_keys_[index_];
    if (std::ranges::find(asked, key) == asked.end()) asked.emplace_back(key);
  }
  for (const Member member : members()) {
    if (member.key.size() < key.size()) continue;
    if (member.key == key) {
      found = member.value;
    } else if (folds_to(member.key, key)) {
      member.value.fail("keys are case-sensitive; write {}", quote(key));
    }
  }
  return found;
}

Value Value::required() const {
  if (!missing_key_.empty()) {
    fail("is required");
  } else if (!*this) {
    fail("cannot be null");
  }
  return *this;
}

bool Value::holds(Kind wanted, std::string_view expected) const {
  if (kind() == wanted) return true;
  if (*this) fail_expecting(expected);
  return false;
}

void Value::read(bool& out) const {
  if (kind() == Kind::kFalse || holds(Kind::kTrue, "true or false")) out = kind() == Kind::kTrue;
}

void Value::read(double& out) const {
  if (!holds(Kind::kNumber, "a number")) return;
  const std::string_view text = tree().text(index_);
  if (std::from_chars(text.begin(), text.end(), out).ec != std::errc{}) fail("the number is out of range");
}

void Value::read(std::string_view& out) const {
  if (holds(Kind::kString, "a string")) out = tree().text(index_);
}

void Value::read(std::string& out) const {
  if (*this) out = get<std::string_view>();
}

template <class Integer>
Integer Value::integer_within(Integer lowest, Integer highest) const {
  if (kind() == Kind::kNumber) {
    const auto number = parse_integer<Integer>(tree().text(index_));
    if (number && *number >= lowest && *number <= highest) return *number;
  }
  fail_expecting(cordon::format("an integer from {} to {}", lowest, highest));
  return lowest;
}

int64_t Value::signed_within(int64_t lowest, int64_t highest) const { return integer_within(lowest, highest); }
uint64_t Value::unsigned_within(uint64_t lowest, uint64_t highest) const { return integer_within(lowest, highest); }

Value::Range<Value> Value::elements() const {
  return {Value(document_, index_ + 1), holds(Kind::kArray, "an array") ? tree().after(index_) : 0};
}

Value::Range<Value::Member> Value::members() const {
  return {Value(document_, index_ + 1), holds(Kind::kObject, "an object") ? tree().after(index_) : 0};
}

size_t Value::count_elements() const {
  size_t count = 0;
  for (Range<Value> rest = elements(); !rest.empty(); ++rest) ++count;
  return count;
}

std::string Value::path() const {
  std::string path = tree().path_of(index_);
  if (!missing_key_.empty()) append_key(path, missing_key_);
  return path;
}

void Value::fail_expecting(std::string_view expected) const {
  if (!failed()) fail("expected {}, found {}", expected, missing_key_.empty() ? describe(tree(), index_) : "nothing");
}

void Value::record_failure(fmt::string_view pattern, fmt::format_args arguments) const {
  if (failed()) return;
  const std::string field = path();
  document_->error_ = Error{(field.empty() ? "the top level" : field) + ": " + format_arguments(pattern, arguments)};
}

}  // namespace cordon::json
