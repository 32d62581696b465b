#include <random>

#include "json/reader.h"
#include "json/writer.h"
#include "support/results.h"

namespace cordon::json {
namespace {

using namespace std::string_literals;
using test::error_of;
using test::must;
using testing::HasSubstr;
using testing::StartsWith;

template <class T>
Result<T> field(std::string_view text, std::string_view key = "a", Mode mode = Mode::kForeign) {
  return read(text, mode, [&](Value root) { return root[key].as<T>(); });
}

std::string nested(size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); }

TEST(Parse, RefusesBadTextAndSaysWhere) {
  const std::pair<std::string, const char*> cases[] = {
      {" \n", "expected JSON, but the text is empty"},
      {"{\"a\": [1,\n{\"b\": ", "a[1].b: the text ends before the JSON is complete at line 2, column 7"},
      {"{} {}", "more text follows the end of the JSON at line 1, column 4"},
      {"{} \"open", "more text follows"},
      {"{}\0"s, "more text follows"},
      {"1 2", "more text follows"},
      {"{\"a\":\f{}}", R"x(invalid JSON (unexpected "\x0c") at line 1, column 6)x"},
      {"[\v1]", R"x(invalid JSON (unexpected "\x0b"))x"},
      {"{\r\n  // why\r\n}", "JSON has no comments, but one starts at line 2, column 3"},
      {"{\"a\": [1, ]}", "a[1]: JSON allows no comma after the last item, but there is one at line 1, column 9"},
      {"{\"é\": x}", "[\"é\"]: invalid JSON (unexpected \"x\") at line 1, column 7"},
      {R"({"x": [{"a": 1, "b": {"a": 1}, "a": 2}]})", "x[0].a: duplicate key"},
      {R"({"a": 1, "\u0061": 2})", "a: duplicate key"},
      {R"({"a": "x\u0000"})", "a: a string cannot hold a NUL"},
      {R"({"a": {"x\u0000": 1}})", "a: a string cannot hold a NUL"},
      {"{\"a\": \"x\0\"}"s, "a: invalid JSON"},
      {"{\"a\": \"\xc0\xaf\"}", "a: a string is not valid UTF-8"},
      {"{\"a\": \"\xe0\x80\xaf\"}", "a: a string is not valid UTF-8"},
      {"{\"a\": \"\xf4\x90\x80\x80\"}", "a: a string is not valid UTF-8"},
      {"{\"a\": \"\xed\xb2\x80\\\"\"}", "a: a string is not valid UTF-8"},
      {"{\"a\": \"caf\xe9\"}", "a: a string is not valid UTF-8"},
      {R"({"a": "\ud800x"})", "a: a \\u escape is half of a surrogate pair"},
      {R"({"a": "\ud800\u0041"})", "a: a \\u escape is half of a surrogate pair"},
      {R"({"a": "\udc80"})", "a: a \\u escape is half of a surrogate pair"},
      {"\xff\xfe{\0}\0"s, "the text is UTF-16"},
      {"\0{\0}"s, "the text is UTF-16"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(error_of(Document::parse(text, Mode::kForeign)), StartsWith(message)) << text;
  }
}

TEST(Parse, RefusesEveryTruncation) {
  const std::string text = R"({"a": [1.5, true, null, {"b": "\u00e9\n"}], "c": "é"})";
  EXPECT_TRUE(Document::parse(text, Mode::kForeign));
  for (size_t size = 0; size < text.size(); ++size) {
    EXPECT_FALSE(Document::parse(text.substr(0, size), Mode::kForeign)) << size;
  }
}

TEST(Parse, LimitsDepth) {
  EXPECT_TRUE(Document::parse(nested(64), Mode::kForeign));
  for (const size_t depth : {65, 1'000'000}) {
    EXPECT_THAT(error_of(Document::parse(nested(depth), Mode::kForeign)), HasSubstr("nests more than 64 deep"));
  }
}

TEST(Read, DecodesStrings) {
  EXPECT_EQ(must(field<std::string>("\xef\xbb\xbf{\r\n\"a\": \"é\"\r\n}\r\n")), "é");
  EXPECT_EQ(must(field<std::string>(R"({"a": "\"\\u0000\ud83d\ude00\ud7ff\/\\"})")), "\"\\u0000😀\ud7ff/\\");
  EXPECT_EQ(must(field<std::string>(R"({"": "", "a": ""})")), "");
}

TEST(Read, ChecksIntegers) {
  EXPECT_EQ(must(field<uint64_t>(R"({"a": 18446744073709551615})")), UINT64_MAX);
  EXPECT_EQ(must(field<int64_t>(R"({"a": -9223372036854775808})")), INT64_MIN);
  EXPECT_FALSE(field<uint64_t>(R"({"a": 18446744073709551616})"));
  for (const std::string number : {"256", "-1", "1.5", "1.0", "1e2", "true"}) {
    EXPECT_EQ(error_of(field<uint8_t>("{\"a\": " + number + "}")),
              "a: expected an integer from 0 to 255, found " + number);
  }
}

TEST(Read, TakesNullAsAbsent) {
  const auto deep = [](Value root) { return root["a"]["b"].get<std::optional<int>>(); };
  for (const char* text : {"{}", R"({"a": null})", R"({"a": {"b": null}})"}) {
    EXPECT_EQ(must(read(text, Mode::kForeign, deep)), std::nullopt);
  }
  EXPECT_EQ(must(read(R"({"a": {"b": 0}})", Mode::kForeign, deep)), 0);
  EXPECT_EQ(error_of(field<int>("{}")), "a: is required");
  EXPECT_EQ(error_of(field<int>(R"({"a": null})")), "a: cannot be null");
  EXPECT_EQ(error_of(field<std::vector<int>>(R"({"a": [1, null, "x"]})")), "a[1]: cannot be null");
  EXPECT_EQ(error_of(field<int>("7")), "the top level: expected an object, found 7");
}

TEST(Read, RefusesKeysThatGoWouldFold) {
  for (const std::string key : {"Mask", "MASK", "mas\u212a", "ma\u017fk"}) {
    EXPECT_THAT(error_of(field<int>(R"({"mask": 1, ")" + key + "\": 2}", "mask")),
                HasSubstr("keys are case-sensitive; write \"mask\""));
  }
  EXPECT_EQ(must(field<int>(R"({"masks": 2, "mask": 1, "másk": 3})", "mask")), 1);
}

TEST(Read, StrictModeRefusesUnknownKeys) {
  const char* text = R"({"memory": 1, "memroy": 2})";
  EXPECT_EQ(must(field<int>(text, "memory", Mode::kStored)), 1);
  EXPECT_EQ(error_of(field<int>(text, "memory", Mode::kStrict)), "memroy: unknown key; did you mean \"memory\"?");
  EXPECT_EQ(error_of(field<int>(R"({"a": 1, "z\n": 2})", "a", Mode::kStrict)),
            "[\"z\\x0a\"]: unknown key; the keys here are a");
}

std::string sample(Writer::Layout layout) {
  Writer out(layout);
  out.begin_object().field("a", UINT64_MAX).field("none", std::optional<int>{}).field("b", std::vector<int>{});
  return out.begin_array("c").value("\"\x1b").value(true).value(0.5).null().end_array().end_object().take();
}

TEST(Write, LaysOutValues) {
  EXPECT_EQ(sample(Writer::Layout::kCompact), R"({"a":18446744073709551615,"b":[],"c":["\"\u001b",true,0.5,null]})");
  EXPECT_EQ(sample(Writer::Layout::kIndented), R"({
  "a": 18446744073709551615,
  "b": [],
  "c": [
    "\"\u001b",
    true,
    0.5,
    null
  ]
})");
  EXPECT_EQ(Writer().value("a\u009bb\u00a0").take(), "\"a\\u009bb\u00a0\"");
  EXPECT_EQ(Writer().value("\0é\xff"s).take(), R"("\ufffdé\udcff")");
}

TEST(Write, AnyBytesComeBack) {
  using Map = std::map<std::string, std::string>;
  constexpr std::string_view kAwkward = "\"\\u0\n\x01\x7f\x80\x9f\xa0\xb2\xbf\xc0\xc3\xe0\xed\xf0\xf4\xff";
  std::minstd_rand random;
  for (int round = 0; round < 5000; ++round) {
    std::string bytes(random() % 8, ' ');
    for (char& byte : bytes) byte = kAwkward[random() % kAwkward.size()];
    const Map map{{bytes, bytes}};
    const std::string text = Writer().begin_object().field("a", map).end_object().take();
    ASSERT_EQ(must(field<Map>(text, "a", Mode::kStored)), map) << text;
  }
}

}  // namespace
}  // namespace cordon::json
