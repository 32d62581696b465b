#include <linux/mount.h>

#include "base/text.h"
#include "json/writer.h"
#include "spec/fields.h"
#include "spec/parse.h"
#include "support/results.h"

namespace cordon::spec {
namespace {

MountOptions sorted(std::string_view words) {
  return test::must(
      json::read(json::Writer().value(split(words, ' ')).take(), json::Mode::kForeign, read_mount_options));
}

TEST(MountOptions, TheLaterAttributeWins) {
  const std::pair<const char*, uint64_t> cases[] = {
      {"ro rw", 0},
      {"rw ro defaults", MOUNT_ATTR_RDONLY},
      {"rro rw", MOUNT_ATTR_RDONLY},
      {"rro rrw", 0},
      {"nosuid rnodev noexec exec rprivate", MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV},
      {"rnoatime strictatime", MOUNT_ATTR_STRICTATIME},
      {"strictatime noatime nodiratime", MOUNT_ATTR_NOATIME | MOUNT_ATTR_NODIRATIME},
      {"noatime relatime", 0},
  };
  for (const auto& [words, attributes] : cases) EXPECT_EQ(sorted(words).attributes, attributes) << words;
}

TEST(MountOptions, RecordsWhatLoosens) {
  EXPECT_EQ(join(sorted("rsuid dev slave rshared").loosening, " "), "rsuid dev rshared");
  EXPECT_TRUE(sorted("suid nosuid shared private exec rw").loosening.empty());
}

TEST(MountOptions, ReadsModes) {
  const MountOptions all = sorted("rbind bind ridmap tmpcopyup");
  EXPECT_TRUE(all.bind && all.recursive && all.copy_up && all.id_map == MountOptions::IdMap::kAll);
  const MountOptions few = sorted("bind tmpcopyup notmpcopyup");
  EXPECT_TRUE(few.bind && !few.recursive && !few.copy_up && few.id_map == MountOptions::IdMap::kNone);
}

TEST(MountOptions, EachSettingStaysWhole) {
  std::string text;
  for (const auto& [key, value] : sorted(R"(size=2g size=1g,mode=777 noswap context="c1,c2" ro,suid)").settings) {
    text += cordon::format("{}:{} ", key, value);
  }
  EXPECT_EQ(text, "size:1g,mode=777 noswap: context:c1,c2 ro,suid: ");
}

TEST(MountOptions, NoKnownOptionReachesTheFileSystem) {
  const Strings known = known_mount_options();
  EXPECT_TRUE(sorted(join(known, " ")).settings.empty());
  for (const char* name : {"rro", "rrelatime", "runbindable", "rnosymfollow", "remount", "sync", "idmap", "Z"}) {
    EXPECT_EQ(std::count(known.begin(), known.end(), name), 1) << name;
  }
}

}  // namespace
}  // namespace cordon::spec
