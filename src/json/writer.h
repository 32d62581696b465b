#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cordon::json {

// Writes JSON in order, and puts in the commas:
//
//   json::Writer out;
//   out.begin_object().field("id", id).begin_array("pids").value(1).end_array().end_object();
//
// Any bytes give valid JSON. One that is not UTF-8 becomes an escape from \udc80 to \udcff, which Mode::kStored and
// Mode::kStrict turn back into that byte. A NUL, which no path or argument can hold, becomes U+FFFD.
class Writer {
 public:
  enum class Layout : bool { kCompact, kIndented };
  explicit Writer(Layout layout = Layout::kCompact) : layout_(layout) {}

  Writer& begin_object() { return begin('{'); }
  Writer& begin_object(std::string_view name) { return key(name).begin('{'); }
  Writer& end_object() { return end('}'); }
  Writer& begin_array() { return begin('['); }
  Writer& begin_array(std::string_view name) { return key(name).begin('['); }
  Writer& end_array() { return end(']'); }
  Writer& key(std::string_view name);

  Writer& null() { return token("null"); }
  Writer& value(std::string_view text);
  Writer& value(const char* text) { return value(std::string_view(text)); }
  Writer& value(bool flag) { return token(flag ? "true" : "false"); }
  Writer& value(double number);  // null unless finite
  template <std::integral Integer>
  Writer& value(Integer number) {
    return token(std::to_string(number));
  }
  template <class T>
  Writer& value(const std::vector<T>& items) {
    begin_array();
    for (const T& item : items) value(item);
    return end_array();
  }
  template <class T>
  Writer& value(const std::map<std::string, T>& members) {
    begin_object();
    for (const auto& [name, member] : members) field(name, member);
    return end_object();
  }

  template <class T>
  Writer& field(std::string_view name, const T& member) {
    return key(name).value(member);
  }
  // Left out when empty.
  template <class T>
  Writer& field(std::string_view name, const std::optional<T>& member) {
    return member ? field(name, *member) : *this;
  }

  // The text, with no newline at its end.
  std::string take() { return std::move(text_); }

 private:
  Writer& begin(char bracket);
  Writer& end(char bracket);
  Writer& token(std::string_view text);
  void break_line();

  enum class Place : uint8_t { kBeforeValue, kBeforeFirstItem, kAfterItem };
  Layout layout_;
  Place place_ = Place::kBeforeValue;
  size_t depth_ = 0;
  std::string text_;
};

}  // namespace cordon::json
