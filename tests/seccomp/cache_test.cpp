#include "seccomp/cache.h"

#include <sys/stat.h>

#include <filesystem>
#include <set>

#include "helpers.h"
#include "seccomp/record.h"
#include "support/results.h"
#include "support/temp_folder.h"
#include "sys/file.h"

namespace cordon::seccomp {
namespace {

namespace fs = std::filesystem;
using test::must;

// Each test starts with an entry that no compiler would write, so a hit can be told from a fresh compile.
class Cache : public testing::Test {
 protected:
  Cache() {
    must(write_cached(folder_, cache_key(profile_), marker_));
    entry_ = fs::directory_iterator(folder_)->path();
  }

  bool hits() { return encode(must(compile(profile_, folder_))) == encode(marker_); }
  void overwrite(std::string_view content) { must(sys::replace_file(sys::kCwd, entry_, content, 0600)); }

  const test::TempFolder temp_;
  const std::string folder_ = temp_.path("made/cache");
  const Profile profile_{{Kind::kAllow}, {{{"read"}, {Kind::kErrno, EPERM}, {{0, Operator::kEqual, 1}}}}};
  const Filter marker_{{BPF_STMT(BPF_RET | BPF_K, 42)}};
  std::string entry_;
};

TEST_F(Cache, IsUsedAndPrivate) {
  EXPECT_TRUE(hits());
  EXPECT_EQ(fs::status(folder_).permissions(), fs::perms::owner_all);
}

TEST_F(Cache, ReplacesADamagedEntry) {
  const std::string whole = must(sys::read_file(sys::kCwd, entry_));
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 1;
    overwrite(changed);
    EXPECT_FALSE(read_cached(folder_, cache_key(profile_))) << at;
    overwrite(whole.substr(0, at));
    EXPECT_FALSE(read_cached(folder_, cache_key(profile_))) << at;
  }
  const Filter fresh = must(compile(profile_, folder_));
  EXPECT_EQ(encode(must(read_cached(folder_, cache_key(profile_)))), encode(fresh));
}

TEST_F(Cache, IgnoresAnEntryOfAnotherProfile) {
  overwrite(pack(marker_, cache_key({})));
  EXPECT_FALSE(hits());
}

TEST_F(Cache, IgnoresAnEntryThatOthersCanWrite) {
  ASSERT_EQ(::chmod(entry_.c_str(), 0620), 0);
  EXPECT_FALSE(hits());
}

TEST_F(Cache, LeavesAloneAFolderThatOthersCanWrite) {
  ASSERT_EQ(::chmod(folder_.c_str(), 0702), 0);
  EXPECT_FALSE(hits());
  ASSERT_EQ(::chmod(folder_.c_str(), 0700), 0);
  EXPECT_TRUE(hits());
}

TEST_F(Cache, IgnoresWhatAnotherUserOwns) {
  const uid_t other = ::geteuid() + 1;
  if (::chown(folder_.c_str(), other, -1) < 0) GTEST_SKIP() << "only root can give a file away";
  EXPECT_FALSE(hits());
  ASSERT_EQ(::chown(folder_.c_str(), ::geteuid(), -1), 0);
  EXPECT_TRUE(hits());
  ASSERT_EQ(::chown(entry_.c_str(), other, -1), 0);
  EXPECT_FALSE(hits());
}

TEST_F(Cache, IgnoresALinkOrAFifo) {
  fs::rename(entry_, temp_.path("moved"));
  fs::create_symlink(temp_.path("moved"), entry_);
  EXPECT_FALSE(hits());
  fs::remove(entry_);
  ASSERT_EQ(::mkfifo(entry_.c_str(), 0600), 0);
  EXPECT_FALSE(hits());
}

TEST_F(Cache, IsNotNeeded) {
  EXPECT_TRUE(compile(profile_, entry_ + "/under-a-file"));
  EXPECT_TRUE(compile(profile_, ""));
}

TEST_F(Cache, DropsItsOldestEntriesAndNothingElse) {
  temp_.write("made/cache/unrelated", "");
  fs::last_write_time(entry_, fs::file_time_type::clock::now() - std::chrono::hours(1));
  for (size_t index = 0; index < kMostCacheEntries + 5; ++index) {
    must(write_cached(folder_, digest(std::to_string(index)), marker_));
  }
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), kMostCacheEntries + 1);
  EXPECT_TRUE(fs::exists(folder_ + "/unrelated"));
  EXPECT_FALSE(fs::exists(entry_));
}

TEST_F(Cache, KeysOnEveryPartOfTheProfile) {
  std::vector<Profile> variants(12, profile_);
  variants[1].default_action.kind = Kind::kLog;
  variants[2].default_action.value = 2;
  variants[3].flags = {"SECCOMP_FILTER_FLAG_LOG"};
  variants[4].rules[0].names = {"re", "ad"};
  variants[5].rules[0].action.kind = Kind::kTrace;
  variants[6].rules[0].action.value = 2;
  variants[7].rules[0].comparisons[0].index = 1;
  variants[8].rules[0].comparisons[0].op = Operator::kLess;
  variants[9].rules[0].comparisons[0].value += uint64_t{1} << 32;
  variants[10].rules[0].comparisons[0].value_two = 1;
  variants[11].rules.clear();
  std::set<std::string> keys;
  for (const Profile& variant : variants) keys.insert(cache_key(variant));
  EXPECT_EQ(keys.size(), variants.size());
}

TEST(Encode, SurvivesARoundTrip) {
  const Filter filter = must(decode(encode({{BPF_JUMP(1, 2, 3, 4), BPF_STMT(5, 6)}, SECCOMP_FILTER_FLAG_LOG})));
  EXPECT_THAT(filter.instructions,
              testing::ElementsAre(testing::FieldsAre(1, 3, 4, 2), testing::FieldsAre(5, 0, 0, 6)));
  EXPECT_EQ(filter.flags, SECCOMP_FILTER_FLAG_LOG);
  EXPECT_TRUE(must(decode(encode({}))).instructions.empty());
}

TEST(Encode, NeverReadsDamageAsNoProfile) {
  const std::string text = encode({{BPF_STMT(5, 6)}});
  for (size_t size = 0; size < text.size(); ++size) EXPECT_FALSE(decode(text.substr(0, size))) << size;
  EXPECT_FALSE(decode(text + "!"));
  EXPECT_THAT(test::error_of(decode("Ag" + text.substr(2))), testing::HasSubstr("format 2"));
}

}  // namespace
}  // namespace cordon::seccomp
