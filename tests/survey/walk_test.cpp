#include "survey/walk.h"

#include <sys/resource.h>

#include "support/results.h"
#include "support/temp_folder.h"
#include "sys/file.h"

namespace cordon::survey {
namespace {

using test::error_of;
using test::must;
using testing::ElementsAre;
using testing::HasSubstr;
using Kind = Finding::Kind;

TEST(Walk, FindsEachKindAndFollowsNoLink) {
  const test::TempFolder top;
  const test::TempFolder outside;
  outside.make_folder(".git");
  top.link("out", outside.path());
  top.link("a/.git/hooks/pre-commit", "../../check");
  top.write("bare/HEAD", "");
  top.make_folder("bare/objects");
  top.make_folder("bare/refs");
  top.make_folder("skipped/.git");
  top.make_folder("u/.local/share/containers/.git");
  ASSERT_EQ(::mkfifo(top.path("pipe").c_str(), 0600), 0);
  EXPECT_THAT(must(walk(top.fd(), top.path(), {"skipped"})),
              ElementsAre(Finding{"a/.git", Kind::kDotGit}, Finding{"a/.git/hooks/pre-commit", Kind::kLinkInGit},
                          Finding{"bare", Kind::kGitFolder}, Finding{"pipe", Kind::kSocket},
                          Finding{"u/.local/share/containers", Kind::kUserState}));
}

TEST(Walk, TwoThreadsMissNothingAndLeaveOne) {
  const test::TempFolder top;
  std::vector<Finding> expected;
  for (int i = 0; i < 3000; ++i) {
    expected.push_back({cordon::format("{}/{}/{}/.git", i % 7, i % 31, i), Kind::kDotGit});
    top.write(expected.back().path, "");
  }
  std::ranges::sort(expected);
  for (int round = 0; round < 10; ++round) {
    EXPECT_TRUE(must(walk(top.fd(), top.path(), {})) == expected);
    EXPECT_EQ(must(sys::list_folder(must(sys::open("/proc/self/task", O_RDONLY)))).size(), 1U);
    EXPECT_THAT(error_of(walk(top.fd(), top.path(), {}, 5000)), HasSubstr("more than 5000 entries"));
  }
}

TEST(Walk, GoesPastPathMaxWithFewDescriptors) {
  const test::TempFolder top;
  const std::string name(40, 'd');
  constexpr size_t kDepth = 200;
  sys::Fd folder = must(sys::duplicate(top.fd()));
  for (size_t depth = 0; depth < kDepth; ++depth) {
    for (const std::string& made : {name, std::string("side"), std::string("side/.git")}) {
      ASSERT_EQ(::mkdirat(folder.get(), made.c_str(), 0700), 0);
    }
    folder = must(sys::open_at(folder, name, O_RDONLY));
  }
  rlimit usual{};
  ASSERT_EQ(::getrlimit(RLIMIT_NOFILE, &usual), 0);
  const rlimit tight{48, usual.rlim_max};
  ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &tight), 0);
  const auto findings = walk(top.fd(), top.path(), {});
  ::setrlimit(RLIMIT_NOFILE, &usual);
  EXPECT_EQ(must(findings).size(), kDepth);
}

}  // namespace
}  // namespace cordon::survey
