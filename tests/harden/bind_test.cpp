#include "harden/bind.h"

#include <linux/mount.h>
#include <sys/stat.h>

#include "harden/source_guards.h"
#include "support/results.h"

namespace cordon::harden {
namespace {

using test::error_of;
using test::must;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using Kind = Guard::Kind;

constexpr uint64_t kSafe = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;

// Root in a user's workspace, until a test says otherwise.
class BindTest : public testing::Test {
 protected:
  BindTest() {
    spec.mounts.push_back({.destination = "/work", .source = "/home/u/project", .options = {.bind = true}});
    facts.verdict.kind = SourceClass::kOrdinary;
    facts.may_map_ids = true;
  }

  spec::Mount& mount() { return spec.mounts[0]; }
  Result<Bind> attempt() { return harden_bind(spec, 0, facts, policy, overrides); }
  Bind bind() { return must(attempt()); }

  void ask_for_map(uint32_t on_disk, uint32_t shown) {
    mount().options.id_map = spec::MountOptions::IdMap::kTop;
    mount().uid_mappings = mount().gid_mappings = {{on_disk, shown, 1}};
  }

  spec::Spec spec;
  SourceFacts facts{"/home/u/project", S_IFDIR | 0755, 1000, 1001};
  policy::HostPolicy policy;
  Overrides overrides;
};

TEST_F(BindTest, IsNosuidAndNodevWhateverIsAsked) {
  EXPECT_EQ(bind().attributes, kSafe);
  EXPECT_THAT(overrides, IsEmpty());
  mount().options.loosening = {"suid", "rshared"};
  EXPECT_EQ(bind().attributes, kSafe);
  EXPECT_THAT(overrides, ElementsAre(Field(&Override::requested, "suid,rshared")));
}

TEST_F(BindTest, RecordsWhyItIsReadOnly) {
  facts.is_git_metadata = true;
  EXPECT_EQ(bind().attributes, kSafe | MOUNT_ATTR_RDONLY);
  facts.is_git_metadata = false;
  facts.verdict.kind = SourceClass::kSystem;
  EXPECT_EQ(bind().attributes, kSafe | MOUNT_ATTR_RDONLY);
  facts.verdict.kind = SourceClass::kOrdinary;
  mount().destination = "/etc/hosts";
  EXPECT_EQ(bind().attributes, kSafe | MOUNT_ATTR_RDONLY);
  EXPECT_THAT(overrides, ElementsAre(Field(&Override::clause, Clause::kGit), Field(&Override::clause, Clause::kHost),
                                     Field(&Override::clause, Clause::kRoot)));
}

TEST_F(BindTest, ADeviceWorksButItsInodeIsReadOnly) {
  facts.verdict.kind = SourceClass::kDevice;
  EXPECT_EQ(bind().attributes, MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY);
}

TEST_F(BindTest, MasksASocketUnlessThePolicyNamesIt) {
  facts.verdict.kind = SourceClass::kSocket;
  facts.resolved = "/run/service.sock";
  EXPECT_TRUE(bind().is_masked);
  policy.allowed_sockets = {"/var/run/service.sock"};
  EXPECT_FALSE(bind().is_masked);
}

TEST_F(BindTest, RefusesWhatWasNeverSurveyed) {
  facts = {};
  EXPECT_THAT(error_of(attempt()), HasSubstr("mounts[0].source: refuse to mount \"/home/u/project\""));
}

TEST_F(BindTest, KeepsOnlyNeededGuardsAndPinsTheirParents) {
  facts.guards = {{Kind::kReadOnly, "a/b/.git/modules/m"},
                  {Kind::kMask, "a/b/.git/ipc"},
                  {Kind::kReadOnly, "a/b/.git.x"},
                  {Kind::kReadOnly, "a/b/.git"},
                  {Kind::kMask, "run/socket"},
                  {Kind::kPin, "detour"},
                  {Kind::kReadOnly, "a/b/.git"}};
  EXPECT_THAT(bind().guards, ElementsAre(Field(&Guard::path, "a/b/.git"), Field(&Guard::path, "a/b/.git/ipc"),
                                         Field(&Guard::path, "a/b/.git.x"), Field(&Guard::path, "run/socket")));
  EXPECT_THAT(bind().pins, ElementsAre("detour", "a/b", "a"));
  EXPECT_THAT(overrides, Contains(Field(&Override::effective, "\"/work/a/b/.git\" and 1 more read-only")));

  mount().options.attributes = MOUNT_ATTR_RDONLY;
  EXPECT_THAT(bind().guards, ElementsAre(Field(&Guard::path, "a/b/.git/ipc"), Field(&Guard::path, "run/socket")));
  EXPECT_THAT(bind().pins, IsEmpty());
}

TEST_F(BindTest, RefusesMoreGuardsThanCanBeMounted) {
  for (size_t i = 0; i <= kMostGuardMounts; ++i) facts.guards.push_back({Kind::kMask, std::to_string(i)});
  EXPECT_THAT(error_of(attempt()), AllOf(HasSubstr("mounts[0].source"), HasSubstr("mount a smaller folder")));
}

TEST_F(BindTest, SwapsTheOwnerWithTheProcessAndKeepsOtherIds) {
  const IdMap map = bind().id_map.value();
  EXPECT_THAT(map.uids, ElementsAre(IdRange{0, 1000, 1}, IdRange{1, 1, 999}, IdRange{1000, 0, 1},
                                    IdRange{1001, 1001, UINT32_MAX - 1001}));
  EXPECT_THAT(map.gids, Contains(IdRange{1001, 0, 1}));
  EXPECT_THAT(map.remedy, HasSubstr("--user 1000:1001"));
}

TEST_F(BindTest, NeedsNoMapForItsOwnerOrWithoutPrivilege) {
  spec.process.user = {1000, 0};
  EXPECT_FALSE(bind().id_map);
  spec.process.user = {0, 0};
  facts.may_map_ids = false;
  EXPECT_FALSE(bind().id_map);
}

TEST_F(BindTest, DoesWithoutTheMapWhereTheMountIsStillOfUse) {
  facts.mode = S_IFDIR | 0777;
  EXPECT_EQ(bind().id_map.value().remedy, "");
  facts.mode = S_IFDIR | 0755;
  mount().options.attributes = MOUNT_ATTR_RDONLY;
  EXPECT_EQ(bind().id_map.value().remedy, "");
}

TEST_F(BindTest, NeverMapsRootsUserOrGroupUpward) {
  spec.process.user = {1234, 1234};
  facts.group = 0;
  EXPECT_THAT(bind().id_map.value().gids, ElementsAre(IdRange{0, 0, UINT32_MAX}));
  facts.owner = 0;
  EXPECT_FALSE(bind().id_map);
}

TEST_F(BindTest, MapsToTheHostIdsOfARemappedContainer) {
  spec.uid_mappings = spec.gid_mappings = {{0, 200000, 65536}};
  EXPECT_THAT(bind().id_map.value().uids, Contains(IdRange{1000, 200000, 1}));
  EXPECT_THAT(bind().id_map.value().remedy, HasSubstr("--userns host --user 1000:1001"));
  spec.process.user = {5, 5};
  facts.owner = 200000;
  EXPECT_FALSE(bind().id_map);
}

TEST_F(BindTest, TakesTheCallersMapUnlessItGivesAwayRootsFiles) {
  spec.process.user = {7, 7};
  ask_for_map(1000, 7);
  EXPECT_THAT(bind().id_map.value().uids, ElementsAre(IdRange{1000, 7, 1}));
  EXPECT_THAT(overrides, IsEmpty());
  facts.owner = 0;
  ask_for_map(0, 7);
  EXPECT_FALSE(bind().id_map);
  EXPECT_THAT(overrides, ElementsAre(Field(&Override::field, "mounts[0].uidMappings")));
}

TEST_F(BindTest, ARemappedRootGetsRootsFilesOnlyInAnEnginesVolume) {
  spec.uid_mappings = spec.gid_mappings = {{0, 200000, 65536}};
  facts.owner = facts.group = 0;
  ask_for_map(0, 200000);
  EXPECT_FALSE(bind().id_map);
  facts.verdict.kind = SourceClass::kEngineVolume;
  EXPECT_TRUE(bind().id_map);
}

}  // namespace
}  // namespace cordon::harden
