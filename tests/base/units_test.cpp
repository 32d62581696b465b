#include "base/units.h"

#include "support/results.h"

namespace cordon {
namespace {

using test::must;

TEST(Rounding, OnlyZeroReadsAsZero) {
  EXPECT_EQ(must(Duration::parse("0.5ns")), Duration{1});
  EXPECT_EQ(must(Duration::parse("0.0000000001s")), Duration{1});
  EXPECT_EQ(must(Bytes::parse("0.0001k")), Bytes{1});
  EXPECT_EQ(must(Duration::parse("0.0s")), Duration{});
  EXPECT_EQ(must(Bytes::parse("0.0k")), Bytes{});
}

}  // namespace
}  // namespace cordon
