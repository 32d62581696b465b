#include "store/folder.h"

#include "support/results.h"
#include "support/temp_folder.h"
#include "sys/file.h"

namespace cordon::store {
namespace {

using test::error_of;
using test::must;
using testing::HasSubstr;

struct FolderTest : testing::Test {
  test::TempFolder root;
  ContainerId id = must(ContainerId::parse("box"));

  [[nodiscard]] Folder claim() const { return must(Folder::claim(root.path(), id)); }
  [[nodiscard]] std::optional<Folder> find() const { return must(Folder::find(root.path(), id)); }
};

TEST_F(FolderTest, AnIdIsClaimedOnce) {
  const Folder first = claim();
  must(first.write_state({.bundle = "/first"}));
  EXPECT_THAT(error_of(Folder::claim(root.path(), id)), HasSubstr("already exists"));
  EXPECT_EQ(must(find()->read_state())->bundle, "/first");
}

TEST_F(FolderTest, AMissingRootIsMadePrivate) {
  must(Folder::claim(root.path("a/b"), id));
  EXPECT_EQ(must(sys::status_of(must(sys::open(root.path("a/b"), O_PATH)))).st_mode & 0777, 0700U);
}

TEST_F(FolderTest, TheLockShowsUntilItIsGivenUp) {
  Folder holder = claim();
  EXPECT_TRUE(find()->is_locked_by_another());
  holder.unlock();
  EXPECT_FALSE(find()->is_locked_by_another());
}

TEST_F(FolderTest, ALockDoesNotPassToTheNextHolderOfTheId) {
  Folder first = claim();
  Folder waiting = *find();
  must(first.remove());
  first.unlock();
  const Folder second = claim();
  EXPECT_FALSE(must(waiting.lock()));
}

TEST_F(FolderTest, EveryPartialFolderCanBeRemoved) {
  using Files = std::vector<std::string>;
  for (const Files& files : {Files{}, Files{"cordon.record"}, Files{"cordon.record", ".state.json.1"}}) {
    root.make_folder("box");
    for (const std::string& name : files) root.write("box/" + name, "");
    Folder folder = find().value();
    EXPECT_FALSE(must(folder.read_state()));
    EXPECT_EQ(must(folder.read_record()).guardian.pid, 0);
    ASSERT_TRUE(must(folder.lock()));
    must(folder.remove());
    EXPECT_TRUE(must(list_ids(root.path())).empty());
  }
}

TEST_F(FolderTest, AnotherRuntimesFolderIsNotOurs) {
  root.write("box/state.json", "{}");
  EXPECT_FALSE(find());
  EXPECT_THAT(error_of(Folder::claim(root.path(), id)), HasSubstr("already exists"));
  EXPECT_EQ(root.read("box/state.json"), "{}");
}

TEST_F(FolderTest, ALinkIsNotFollowed) {
  root.write("other/cordon.record", "");
  root.link("box", "other");
  EXPECT_FALSE(find());
}

TEST_F(FolderTest, ReadsAVersion1Record) {
  root.write("box/cordon.record",
             must(sys::read_file(sys::kCwd, CORDON_SOURCE_DIR "/tests/store/record_version_1.bin")));
  const report::RunRecord record = must(find()->read_record());
  EXPECT_EQ(record.guardian, (ProcessId{100, 5000}));
  EXPECT_EQ(record.workload, (ProcessId{101, 5001}));
  EXPECT_EQ(record.progress.deadline_at, 8);
  EXPECT_EQ(record.progress.ending, report::Ending::kDeadline);
  EXPECT_EQ(record.progress.status, 123);
}

TEST_F(FolderTest, AShortRecordIsDamaged) {
  root.write("box/cordon.record", "short");
  EXPECT_THAT(error_of(find()->read_record()), HasSubstr("damaged"));
}

}  // namespace
}  // namespace cordon::store
