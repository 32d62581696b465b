#pragma once

#include <concepts>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "json/tree.h"

// Reads JSON into typed values. The first error is kept and later reads do no harm, so a field takes one line:
//
//   return json::read(text, json::Mode::kForeign, [](json::Value user) {
//     return User{.uid = user["uid"].as<uint32_t>(), .groups = user["groups"].get<std::vector<uint32_t>>()};
//   });
namespace cordon::json {

enum class Mode : uint8_t {
  kForeign,  // another program's text: unknown keys are ignored
  kStored,   // the same for what Writer wrote, whose strings come back byte for byte even if they are not UTF-8
  kStrict,   // like kStored, but a key that was never asked for is an error
};

class Value;

class Document {
 public:
  static Result<Document> parse(std::string_view text, Mode mode);

  // Values point into the document, which must stay where it is while they are used.
  Value root();
  // The first error of any read.
  Result<> finish();

 private:
  friend class Value;
  Document(Tree tree, Mode mode) : tree_(std::move(tree)), mode_(mode) {}
  Result<> check_keys(uint32_t object, const std::vector<std::string>& known) const;

  Tree tree_;
  Mode mode_;
  std::optional<Error> error_;
  std::map<uint32_t, std::vector<std::string>> asked_keys_;  // by object, in strict mode
};

// A place in a document, which may be empty.
class Value {
 public:
  template <class Item>
  class Range;
  struct Member;

  // Absent if this is. A key that differs from `key` only in case is an error. `key` must outlive the result.
  Value operator[](std::string_view key) const;
  // False when absent or null.
  explicit operator bool() const { return kind() != Kind::kNull; }
  [[nodiscard]] Kind kind() const { return missing_key_.empty() ? tree().nodes[index_].kind : Kind::kNull; }
  // An error when absent or null.
  Value required() const;  // NOLINT(modernize-use-nodiscard)

  // These leave `out` as it is when the value is absent or null.
  void read(bool& out) const;
  void read(double& out) const;
  void read(std::string& out) const;
  void read(std::string_view& out) const;  // valid as long as the document
  template <std::integral Integer>
  void read(Integer& out, std::type_identity_t<Integer> lowest = std::numeric_limits<Integer>::min(),
            std::type_identity_t<Integer> highest = std::numeric_limits<Integer>::max()) const {
    if (!*this) return;
    if constexpr (std::is_signed_v<Integer>) {
      out = static_cast<Integer>(signed_within(lowest, highest));
    } else {
      out = static_cast<Integer>(unsigned_within(lowest, highest));
    }
  }
  template <class T, class... Bounds>
  void read(std::optional<T>& out, Bounds... bounds) const {
    if (*this) read(out.emplace(), bounds...);
  }
  template <class T>
  void read(std::vector<T>& out) const {
    if (*this) out = list([](Value element) { return element.as<T>(); });
  }
  template <class T>
  void read(std::map<std::string, T>& out) const;

  // An optional value, or T{}.
  template <class T>
  [[nodiscard]] T get() const {
    T value{};
    read(value);
    return value;
  }
  // A required value.
  template <class T>
  [[nodiscard]] T as() const {
    return required().get<T>();
  }
  // Checks the type of an optional value that nothing uses.
  template <class T>
  void check() const {
    static_cast<void>(get<T>());
  }

  // Empty when absent or null, and they end at the first error. A null element is an error.
  [[nodiscard]] Range<Value> elements() const;
  [[nodiscard]] Range<Member> members() const;
  template <class Read>
  [[nodiscard]] std::vector<std::invoke_result_t<Read, Value>> list(Read read_element) const;

  // Records "PATH: message", unless there is an earlier error.
  template <class... Args>
  void fail(fmt::format_string<const Args&...> pattern, const Args&... arguments) const {
    record_failure(pattern, fmt::make_format_args(arguments...));
  }
  [[gnu::cold]] void fail_expecting(std::string_view expected) const;
  // The result's value or, with its error recorded against this field, T{}.
  template <class T>
  T take(Result<T> result) const {
    if (result) return std::move(*result);
    fail("{}", result.error().message);
    return T{};
  }
  [[nodiscard]] std::string path() const;

 private:
  friend class Document;
  Value(Document* document, uint32_t index, std::string_view missing_key = {})
      : document_(document), index_(index), missing_key_(missing_key) {}

  [[nodiscard]] const Tree& tree() const { return document_->tree_; }
  [[nodiscard]] bool failed() const { return document_->error_.has_value(); }
  // Whether it is present and of that kind. Another kind is an error.
  [[nodiscard]] bool holds(Kind wanted, std::string_view expected) const;
  [[nodiscard]] size_t count_elements() const;
  [[nodiscard]] int64_t signed_within(int64_t lowest, int64_t highest) const;
  [[nodiscard]] uint64_t unsigned_within(uint64_t lowest, uint64_t highest) const;
  template <class Integer>
  Integer integer_within(Integer lowest, Integer highest) const;
  [[gnu::cold]] void record_failure(fmt::string_view pattern, fmt::format_args arguments) const;

  Document* document_;
  uint32_t index_;  // when a key is missing, of the object that lacks it
  std::string_view missing_key_;
};

struct Value::Member {
  std::string_view key;
  Value value;
};

// Its own iterator.
template <class Item>
class Value::Range {
 public:
  Range(Value first, uint32_t end) : at_(first), end_(end) {}
  [[nodiscard]] Range begin() const { return *this; }
  [[nodiscard]] std::default_sentinel_t end() const { return {}; }
  [[nodiscard]] bool empty() const { return at_.index_ >= end_ || at_.failed(); }
  bool operator==(std::default_sentinel_t) const { return empty(); }
  void operator++() { at_.index_ = at_.tree().after(at_.index_ + (kKeyed ? 1 : 0)); }
  Item operator*() const {
    if constexpr (kKeyed) {
      return {at_.tree().text(at_.index_), Value(at_.document_, at_.index_ + 1)};
    } else {
      return at_.required();
    }
  }

 private:
  static constexpr bool kKeyed = std::is_same_v<Item, Member>;
  Value at_;
  uint32_t end_;
};

template <class T>
void Value::read(std::map<std::string, T>& out) const {
  for (const Member member : members()) out.emplace(member.key, member.value.as<T>());
}

template <class Read>
std::vector<std::invoke_result_t<Read, Value>> Value::list(Read read_element) const {
  std::vector<std::invoke_result_t<Read, Value>> items;
  items.reserve(std::min<size_t>(count_elements(), 1024));  // bounded, as the first element may be refused
  for (const Value element : elements()) items.push_back(read_element(element));
  return items;
}

// Parses `text`, and gives what `read_root` makes of it or the first error.
template <class Read>
Result<std::invoke_result_t<Read, Value>> read(std::string_view text, Mode mode, Read read_root) {
  TRY_ASSIGN(Document document, Document::parse(text, mode));
  auto value = read_root(document.root());
  TRY(document.finish());
  return value;
}

}  // namespace cordon::json
