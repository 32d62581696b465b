#include "git_index_builder.h"
#include "support/results.h"
#include "survey/git_config.h"
#include "survey/git_index.h"
#include "survey/host_path.h"

namespace cordon::survey {
namespace {

using test::error_of;
using test::git_index;
using test::must;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(GitConfig, ReadsValuesAsGitDoes) {
  const auto hooks = [](std::string_view text) { return parse_git_config(text).hook_folders; };
  EXPECT_THAT(hooks("\xEF\xBB\xBF[Core]\r\n\tHooksPath = a b  \r\n"), ElementsAre("a b"));
  EXPECT_THAT(hooks("[core] hookspath=\" a#\"b ; comment"), ElementsAre(" a#b"));
  EXPECT_THAT(hooks("[core]\nhookspath = a\\\r\nb\\\\\\\"\nhookspath=c#d"), ElementsAre("ab\\\"", "c"));
  EXPECT_THAT(hooks("[core]\nbare\n!broken\nhookspath=a"), ElementsAre("a"));
  EXPECT_THAT(hooks("[core \"x\"]\nhookspath=a\n[core.y]\nhookspath=b\n[core]\n#hookspath=c\nx=\\\nhookspath=d"),
              IsEmpty());
}

TEST(GitConfig, TakesEveryIncludeWhateverItsCondition) {
  const auto settings = parse_git_config(
      "[include]\npath=a\n[includeIf \"gitdir:[x]\\\"]/\"]\npath=b\n[submodule \"s\"]\npath=c\n"
      "[extensions]\nobjectFormat=sha256\n[core]\nfsmonitor=true\nfsmonitor=watch\nworktree=../w");
  EXPECT_THAT(settings.includes, ElementsAre("a", "b"));
  EXPECT_THAT(settings.programs, ElementsAre("watch"));
  EXPECT_THAT(settings.work_trees, ElementsAre("../w"));
  EXPECT_TRUE(settings.uses_sha256);
}

TEST(GitFiles, ReadsPointers) {
  EXPECT_EQ(parse_gitfile("gitdir: ../a b \r\n"), "../a b ");
  EXPECT_EQ(parse_gitfile("../a\n"), std::nullopt);
  EXPECT_EQ(parse_gitfile(""), std::nullopt);
  EXPECT_THAT(parse_alternates("# note\n/a\n\n\"b\\n\\303\\251\"\nc\r\n\"open\\"),
              ElementsAre("/a", "b\n\303\251", "c\r", "c", "\"open\\"));
  EXPECT_TRUE(is_git_head("ref: refs/heads/main\n"));
  EXPECT_TRUE(is_git_head(std::string(40, 'e')));
  EXPECT_FALSE(is_git_head("a chapter heading\n"));
}

TEST(GitFiles, ExpandsHomes) {
  constexpr std::string_view kPasswd = "root:x:0:0::/root:/bin/sh\nu:x:1000:1000:A User:/home/u:/bin/sh\n";
  EXPECT_EQ(expand_home("~/hooks", 1000, kPasswd), "/home/u/hooks");
  EXPECT_EQ(expand_home("~root/hooks", 1000, kPasswd), "/root/hooks");
  EXPECT_EQ(expand_home("~/hooks", 5, kPasswd), std::nullopt);
}

std::vector<std::string> gitlinks_in(std::string_view index, size_t piece_size, bool uses_sha256 = false) {
  GitlinkReader reader(uses_sha256);
  for (size_t at = 0; at < index.size(); at += piece_size) must(reader.feed(index.substr(at, piece_size)));
  return reader.gitlinks();
}

TEST(GitIndex, FindsGitlinksInEveryVersionHoweverItIsCut) {
  const std::string long_name = "z" + std::string(5000, 'x');
  const std::vector<test::IndexEntry> entries{{"a"}, {"lib/file"}, {"lib/one", true}, {"m"}, {long_name, true}};
  for (const uint32_t version : {2, 3, 4}) {
    for (const size_t piece_size : {1, 7, 100'000}) {
      EXPECT_THAT(gitlinks_in(git_index(entries, version), piece_size), ElementsAre("lib/one", long_name));
      EXPECT_THAT(gitlinks_in(git_index(entries, version, 32), piece_size, true), ElementsAre("lib/one", long_name));
    }
  }
}

TEST(GitIndex, SurvivesDamage) {
  for (const uint32_t version : {2, 4}) {
    const std::string index = git_index({{"first", true}, {"second", true}}, version);
    for (size_t at = 0; at < index.size(); ++at) {
      std::string damaged = index;
      damaged[at] = '\xFF';
      EXPECT_LE(gitlinks_in(damaged, 16).size(), 2U);
      EXPECT_LE(gitlinks_in(index.substr(0, at), 16).size(), 2U);
    }
  }
  EXPECT_THAT(error_of(GitlinkReader(false).feed(git_index({{std::string(300'000, 'x')}}, 4))),
              HasSubstr("longer than"));
}

}  // namespace
}  // namespace cordon::survey
