#include "base/container_id.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "support/results.h"

namespace cordon {
namespace {

using test::error_of;
using test::must;
using testing::HasSubstr;
using testing::Not;

TEST(Bytes, ReadsTheSpellingsThatPeopleUse) {
  for (const char* text : {"1g", "1G", "1Gi", "1GiB", "1 gib", " 1024m\r", "1073741824", "1.0GiB"}) {
    EXPECT_EQ(must(Bytes::parse(text)), gibibytes(1)) << text;
  }
  EXPECT_EQ(must(Bytes::parse("512MB")).count, 512'000'000U);
  EXPECT_EQ(must(Bytes::parse("1.5k")).count, 1536U);
}

TEST(Bytes, RefusesWhatIsNotASize) {
  for (const char* text : {"", "-1", "1,5g", "1.2.3g", "g", "1x", "1g1", "99999999999t", "1.5"}) {
    EXPECT_THAT(error_of(Bytes::parse(text)), HasSubstr("is not a size")) << text;
  }
}

TEST(Bytes, PrintsInTheLargestUnit) {
  EXPECT_EQ(gibibytes(4).text(), "4 GiB");
  EXPECT_EQ(mebibytes(1536).text(), "1.5 GiB");
  EXPECT_EQ(Bytes{12}.text(), "12 bytes");
}

TEST(Duration, ReadsAndPrints) {
  for (const char* text : {"90m", "1h30m", "1.5h", "1 h 30 min", "5400S"}) {
    EXPECT_EQ(must(Duration::parse(text)).text(), "1h30m") << text;
  }
  for (const char* text : {"", "30", "-1s", "1w", "9999999999d"}) {
    EXPECT_THAT(error_of(Duration::parse(text)), HasSubstr("is not a duration")) << text;
  }
}

TEST(ContainerId, CannotNameAnotherFolder) {
  EXPECT_EQ(must(ContainerId::parse("a.b_c+d-1")).text(), "a.b_c+d-1");
  for (const char* text : {"", ".", "..", ".a", "a/b", "a b", "a\n"}) EXPECT_FALSE(ContainerId::parse(text)) << text;
}

TEST(Path, CleansAndCompares) {
  EXPECT_EQ(path::clean("a//b/./../c/"), "/a/c");
  EXPECT_EQ(path::clean("/../.."), "/");
  EXPECT_TRUE(path::within("/a/b", "/a"));
  EXPECT_TRUE(path::within("/a", "/"));
  EXPECT_FALSE(path::within("/ab", "/a"));
  EXPECT_EQ(path::relative_to("/a/b/c", "/a"), "b/c");
}

TEST(Text, EscapesBytesThatAreNotUtf8) {
  EXPECT_EQ(printable("\u061b\x9b\xff\xe2\x82"),
            "\u061b"
            R"(\x9b\xff\xe2\x82)");
}

TEST(Text, EscapesTerminalControls) { EXPECT_EQ(quote("a\n\x1b[2J\xc2\x9b"), R"("a\x0a\x1b[2J\u009b")"); }

TEST(Errors, AvoidThePhrasesThatEnginesMatch) {
  for (const int code : {ENOENT, EACCES, ENOTDIR, EISDIR}) {
    EXPECT_THAT(lower_case(describe_errno(code)), Not(HasSubstr(lower_case(std::strerror(code)))));
  }
}

}  // namespace
}  // namespace cordon
