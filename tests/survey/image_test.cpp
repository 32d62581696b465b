#include "survey/image.h"

#include "support/results.h"
#include "support/temp_folder.h"
#include "sys/file.h"

namespace cordon::survey {
namespace {

TEST(Passwd, GivesTheHomeOfTheFirstEntryWithThatUid) {
  const char* passwd = "# a:x:7:7::/comment:\r\nbroken\nme:x:7:7:Me:/home/me\r\nagain:x:7:7::/other:/bin/sh\n";
  EXPECT_EQ(find_home_in_passwd(passwd, 7), "/home/me");
  EXPECT_EQ(find_home_in_passwd(passwd, 0), std::nullopt);
}

TEST(Passwd, AFifoInItsPlaceIsNotOpened) {
  const test::TempFolder root;
  ASSERT_EQ(::mkfifoat(root.fd().get(), "passwd", 0600), 0);
  EXPECT_EQ(test::must(read_home_in_passwd(test::must(sys::open_in_root(root.fd(), "passwd")), 0)), std::nullopt);
}

TEST(Image, ALinkedHomeResolvesInsideTheImage) {
  const test::TempFolder root;
  root.make_folder("usr");
  root.link("home/me", "/../usr");
  EXPECT_EQ(test::must(resolve_folder(root.fd(), root.path(), "/home/me")), "/usr");
  EXPECT_EQ(test::must(resolve_folder(root.fd(), root.path(), "/tmp")), std::nullopt);
}

}  // namespace
}  // namespace cordon::survey
