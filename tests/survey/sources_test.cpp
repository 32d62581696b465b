#include "survey/sources.h"

#include <linux/mount.h>
#include <sys/fsuid.h>

#include "git_index_builder.h"
#include "support/results.h"
#include "support/temp_folder.h"
#include "sys/file.h"

namespace cordon::survey {
namespace {

using test::error_of;
using test::must;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class SourcesTest : public testing::Test {
 protected:
  void git_folder(const std::string& path, const std::string& config = "") const {
    host.write(path + "/HEAD", "ref: refs/heads/main\n");
    host.write(path + "/config", config);
    host.make_folder(path + "/objects");
    host.make_folder(path + "/refs");
  }

  void fifo(const std::string& path) const {
    host.write(path, "");
    ASSERT_EQ(::unlink(host.path(path).c_str()), 0);
    ASSERT_EQ(::mkfifo(host.path(path).c_str(), 0600), 0);
  }

  void mount(const std::string& source, uint64_t attributes = 0) {
    spec.mounts.push_back({.destination = cordon::format("/m{}", spec.mounts.size()),
                           .source = host.path(source),
                           .options = {.bind = true, .recursive = true, .attributes = attributes}});
  }

  Result<Sources> attempt() { return survey_sources(spec, policy, host.path("runtime/state")); }

  // As a user whom the mode binds, even when the test runs as root.
  Result<Sources> attempt_with_mode(const std::string& folder, mode_t mode) {
    EXPECT_EQ(::chmod(host.path().c_str(), 0755), 0);
    EXPECT_EQ(::chmod(host.path(folder).c_str(), mode), 0);
    const int usual = ::setfsuid(65534);
    auto sources = attempt();
    ::setfsuid(usual);
    EXPECT_EQ(::chmod(host.path(folder).c_str(), 0755), 0);
    return sources;
  }

  harden::SourceFacts facts(size_t index = 0) { return must(attempt()).facts[index]; }

  // What the workload is kept from: "ro PATH", "mask PATH" and "pin PATH", or just "ro" for all of the mount.
  std::vector<std::string> guards(size_t index = 0) {
    harden::Overrides overrides;
    const harden::Bind bind = must(harden_bind(spec, index, facts(index), policy, overrides));
    std::vector<std::string> lines;
    if ((bind.attributes & MOUNT_ATTR_RDONLY) != 0) lines.emplace_back("ro");
    for (const auto& guard : bind.guards) {
      lines.push_back((guard.kind == harden::Guard::Kind::kMask ? "mask " : "ro ") + guard.path);
    }
    for (const std::string& pin : bind.pins) lines.push_back("pin " + pin);
    return lines;
  }

  test::TempFolder host;
  spec::Spec spec;
  policy::HostPolicy policy;
};

TEST_F(SourcesTest, GuardsNestedAndBareRepositories) {
  git_folder("w/.git");
  git_folder("w/a/b/.git");
  git_folder("w/mirror");
  git_folder("w/lookalike");
  host.write("w/lookalike/HEAD", "a heading\n");
  mount("w");
  EXPECT_THAT(guards(), ElementsAre("ro .git", "ro a/b/.git", "ro mirror", "pin a/b", "pin a"));
  EXPECT_THAT(facts().repositories, ElementsAre(".git", "a/b/.git", "mirror"));
}

TEST_F(SourcesTest, GuardsSubmodulesWhetherCheckedOutOrNot) {
  git_folder("w/.git");
  git_folder("w/.git/modules/in", "[core]\nworktree=../../../lib/in\nhooksPath=hooks.d\n");
  host.write("w/lib/in/.git", "gitdir: ../../.git/modules/in\n");
  host.make_folder("w/lib/in/hooks.d");
  host.make_folder("w/lib/out");
  host.write("w/.git/index", test::git_index({{"../w", true}, {"gone", true}, {"lib/in", true}, {"lib/out", true}}));
  mount("w");
  EXPECT_THAT(guards(),
              ElementsAre("ro .git", "ro lib/in/.git", "ro lib/in/hooks.d", "ro lib/out", "pin lib/in", "pin lib"));
  EXPECT_THAT(facts().missing_targets, ElementsAre("gone"));
}

TEST_F(SourcesTest, GuardsWhatTheConfigNames) {
  git_folder("w/.git", "[include]\npath=../shared.cfg\npath=../absent.cfg\n");
  host.write("w/shared.cfg", "[core]\nhooksPath=.husky/_\n[includeIf \"onbranch:x\"]\npath=etc/more.cfg\n");
  host.write("w/etc/more.cfg", "[include]\npath=../shared.cfg\n");
  host.make_folder("w/.husky/_");
  host.link("w/.husky/pre-push", "../scripts/push");
  host.write("w/scripts/push", "");
  mount("w");
  EXPECT_THAT(guards(), ElementsAre("ro .git", "ro .husky", "ro etc/more.cfg", "ro scripts/push", "ro shared.cfg",
                                    "pin scripts", "pin etc"));
  EXPECT_THAT(facts().missing_targets, ElementsAre("absent.cfg"));
}

TEST_F(SourcesTest, GuardsEveryLinkAndDetourOnTheWay) {
  git_folder("w/store");
  host.link("w/.git", "first");
  host.link("w/first", "detour/../store");
  host.make_folder("w/detour");
  host.link("w/store/hooks/pre-commit", "../../check");
  host.write("w/check", "");
  mount("w");
  EXPECT_THAT(guards(), ElementsAre("ro .git", "ro check", "ro first", "ro store", "pin detour"));
}

TEST_F(SourcesTest, GuardsATargetInTheMountThatHoldsIt) {
  git_folder("w/.git");
  host.write("w/.git/objects/info/alternates", host.path("cache/objects") + "\n");
  host.write("cache/objects/info/alternates", "../deeper\n");
  host.make_folder("cache/deeper");
  mount("w", MOUNT_ATTR_RDONLY);
  mount("cache");
  mount("cache/deeper");
  EXPECT_THAT(guards(1), ElementsAre("ro deeper", "ro objects"));
  EXPECT_THAT(guards(2), ElementsAre("ro"));
}

TEST_F(SourcesTest, APartOfAGitDirectoryIsReadOnly) {
  git_folder("w/.git");
  git_folder("bare");
  host.write("bare/tree/.git", "gitdir: ..\n");
  for (const char* source : {"w/.git", "w/.git/refs", "w/.git/config", "bare", "bare/objects", "bare/tree"})
    mount(source);
  for (size_t index = 0; index < 5; ++index) EXPECT_THAT(guards(index), ElementsAre("ro")) << index;
  EXPECT_THAT(guards(5), ElementsAre("ro .git"));
}

TEST_F(SourcesTest, HeedsARepositoryOutsideTheMount) {
  git_folder("main/.git", "[core]\nhooksPath=web/hooks\n");
  host.write("main/.git/worktrees/t/HEAD", "ref: refs/heads/t\n");
  host.write("main/.git/worktrees/t/commondir", "../..\n");
  host.write("tree/.git", "gitdir: " + host.path("main/.git/worktrees/t") + "\n");
  host.make_folder("main/web/hooks");
  host.make_folder("tree/web/hooks");
  mount("main/web");
  mount("tree");
  EXPECT_THAT(guards(0), ElementsAre("ro hooks"));
  EXPECT_THAT(guards(1), ElementsAre("ro .git", "ro web/hooks", "pin web"));
}

TEST_F(SourcesTest, PlantedMetadataNeitherReachesOutNorFreezesTheMount) {
  git_folder("secret");
  host.write("outside.cfg", "[core]\nhooksPath=src\n");
  host.make_folder("w/src");
  host.link("w/a/.git", host.path("secret"));
  host.link("w/b/.git", ".git");
  host.write("w/c/.git", "gitdir: ..\n");
  git_folder("w/.git", "[core]\nhooksPath=.\nhooksPath=/\n[include]\npath=../../outside.cfg\npath=../pipe\n");
  host.write("w/.git/objects/info/alternates", "/\n../..\n.\n");
  host.write("w/pre-commit", "");
  fifo("w/pipe");
  mount("w");
  EXPECT_THAT(guards(), UnorderedElementsAre("ro .git", "ro a/.git", "ro b/.git", "ro c/.git", "mask pipe",
                                             "ro pre-commit", "pin a", "pin b", "pin c"));
}

TEST_F(SourcesTest, APlantedRepositoryCannotHideWhatARealOneNames) {
  git_folder("w/z", "[core]\nhooksPath=../hooks\n");
  host.make_folder("w/hooks");
  host.write("w/a/b/.git", "gitdir: ../../z\n");
  mount("w");
  EXPECT_THAT(guards(), testing::Contains("ro hooks"));
}

TEST_F(SourcesTest, RefusesAConfigTooLargeToRead) {
  git_folder("w/.git");
  ASSERT_EQ(::truncate(host.path("w/.git/config").c_str(), 1LL << 32), 0);
  mount("w");
  EXPECT_THAT(error_of(attempt()), AllOf(HasSubstr("mounts[0].source"), HasSubstr("larger than 4 MiB")));
}

TEST_F(SourcesTest, AppliesTheHostPolicysLists) {
  git_folder("w/build/_deps/x/.git");
  git_folder("w/vendor/.git");
  for (const char* path : {"w/allowed", "w/other", "big/tree/pipe", "big/pipe"}) fifo(path);
  mount("w");
  mount("big", MOUNT_ATTR_RDONLY);
  mount("big/tree");
  EXPECT_EQ(guards(0).size(), 8U);
  EXPECT_THAT(guards(1), ElementsAre("ro", "mask pipe", "mask tree/pipe"));
  policy.git_exempt_folders = {"build/_deps", host.path("w/vendor")};
  policy.allowed_sockets = {host.path("w/allowed")};
  policy.unwalked_read_only_trees = {host.path("big/tree")};
  EXPECT_THAT(guards(0), ElementsAre("mask other"));
  EXPECT_THAT(guards(1), ElementsAre("ro", "mask pipe"));
  EXPECT_THAT(guards(2), ElementsAre("mask pipe"));
}

TEST_F(SourcesTest, MasksAUsersStateInPlace) {
  host.make_folder("home/.local/state/cordon");
  mount("home");
  mount("home/.local/state");
  EXPECT_THAT(guards(0), ElementsAre("mask .local/state/cordon", "pin .local/state", "pin .local"));
  EXPECT_THAT(guards(1), ElementsAre("mask cordon"));
}

TEST_F(SourcesTest, JudgesTheResolvedSource) {
  host.link("innocent", "/proc/sys");
  mount("innocent");
  EXPECT_THAT(error_of(attempt()), AllOf(HasSubstr("mounts[0].source"), HasSubstr("lies in \"/proc\"")));
  host.make_folder("runtime/state/box");
  spec.mounts[0].source = host.path("runtime/state/box");
  EXPECT_THAT(error_of(attempt()), HasSubstr("Cordon's own state"));
}

TEST_F(SourcesTest, OnlyMeasuresWhatIsBoundOnDevShm) {
  mount("/proc");
  spec.mounts[0].destination = "/dev/shm";
  EXPECT_EQ(facts().tmpfs_size, std::nullopt);
  EXPECT_THAT(facts().guards, IsEmpty());
}

TEST_F(SourcesTest, RefusesAnUnreadableFolderThatTheWorkloadCouldOpen) {
  git_folder("w/shut/.git");
  mount("w");
  EXPECT_THAT(error_of(attempt_with_mode("w/shut", 0)),
              AllOf(HasSubstr("mounts[0].source"), HasSubstr("shut\" cannot be read")));
  spec.mounts[0].options.attributes = MOUNT_ATTR_RDONLY;
  EXPECT_THAT(must(attempt_with_mode("w/shut", 0)).facts[0].guards,
              ElementsAre(testing::Field(&harden::Guard::path, "shut")));
}

TEST_F(SourcesTest, RefusesATargetInAFolderThatCanBeListedButNotEntered) {
  git_folder("w/.git");
  host.link("w/.git/hooks/pre-commit", "../../scripts/check");
  host.write("w/scripts/check", "");
  host.write("w/sub/.git", "gitdir: elsewhere\n");
  mount("w");
  EXPECT_THAT(error_of(attempt_with_mode("w/scripts", 0644)), HasSubstr("\"scripts/check\": access was refused"));
  EXPECT_THAT(error_of(attempt_with_mode("w/sub", 0644)), HasSubstr("\"sub/.git\": access was refused"));
}

}  // namespace
}  // namespace cordon::survey
