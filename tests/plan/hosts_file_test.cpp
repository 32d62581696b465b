#include "plan/hosts_file.h"

#include "support/results.h"

namespace cordon::plan {
namespace {

TEST(HostsFile, MovesTheHostnameAndItsAliasesToLoopback) {
  EXPECT_EQ(with_loopback_hostname("127.0.0.1 localhost\n192.0.2.2\tbox.example box # me\n192.0.2.3 boxes\n", "box"),
            "127.0.0.1 localhost\n127.0.0.1\tbox.example box # me\n192.0.2.3 boxes\n");
}

TEST(HostsFile, AddsWhatIsMissing) {
  EXPECT_THAT(with_loopback_hostname("", "box"),
              testing::AllOf(testing::StartsWith("127.0.0.1\tlocalhost\n"), testing::EndsWith("127.0.0.1\tbox\n")));
}

TEST(HostsFile, AHostnameCannotAddALine) {
  EXPECT_EQ(with_loopback_hostname("::1 localhost", "a\n192.0.2.1 b"), "::1 localhost\n");
}

}  // namespace
}  // namespace cordon::plan
