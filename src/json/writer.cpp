#include "json/writer.h"

#include <cmath>

#include "base/format.h"
#include "base/utf8.h"

namespace cordon::json {
namespace {

std::string escape(unsigned char byte) {
  switch (byte) {
    case '"': return "\\\"";
    case '\\': return "\\\\";
    case '\n': return "\\n";
    case '\t': return "\\t";
    case '\0': return "\\ufffd";
    default: return cordon::format("\\u{:04x}", byte < 0x80 ? byte : 0xdc00 + byte);
  }
}

void append_escaped(std::string& out, std::string_view text) {
  size_t copied = 0;
  for (size_t i = 0; i < text.size();) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const size_t length = byte < 0x80 ? 1 : character_length(text.substr(i));
    if (length == 0 || byte < 0x20 || byte == 0x7f || byte == '"' || byte == '\\') {
      out.append(text.substr(copied, i - copied)).append(escape(byte));
      copied = ++i;
    } else if (is_c1_control(text.substr(i, length))) {
      out.append(text.substr(copied, i - copied)).append(cordon::format("\\u{:04x}", byte_at(text, i + 1)));
      copied = i += length;
    } else {
      i += length;
    }
  }
  out.append(text.substr(copied));
}

}  // namespace

Writer& Writer::key(std::string_view name) {
  value(name);
  text_ += layout_ == Layout::kIndented ? ": " : ":";
  place_ = Place::kBeforeValue;
  return *this;
}

Writer& Writer::value(std::string_view text) {
  token("\"");
  append_escaped(text_, text);
  text_ += '"';
  return *this;
}

Writer& Writer::value(double number) { return std::isfinite(number) ? token(cordon::format("{}", number)) : null(); }

Writer& Writer::begin(char bracket) {
  token({&bracket, 1});
  ++depth_;
  place_ = Place::kBeforeFirstItem;
  return *this;
}

Writer& Writer::end(char bracket) {
  --depth_;
  if (place_ == Place::kAfterItem) break_line();
  text_ += bracket;
  place_ = Place::kAfterItem;
  return *this;
}

Writer& Writer::token(std::string_view text) {
  if (place_ == Place::kAfterItem) text_ += ',';
  if (place_ != Place::kBeforeValue) break_line();
  text_ += text;
  place_ = Place::kAfterItem;
  return *this;
}

void Writer::break_line() {
  if (layout_ == Layout::kIndented) text_.append("\n").append(2 * depth_, ' ');
}

}  // namespace cordon::json
