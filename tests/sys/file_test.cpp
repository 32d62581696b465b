#include "sys/file.h"

#include "support/results.h"
#include "support/temp_folder.h"
#include "sys/mount_table.h"
#include "sys/process.h"

namespace cordon::sys {
namespace {

using test::must;

TEST(OpenInRoot, KeepsAnAbsoluteLinkInside) {
  const test::TempFolder root;
  root.write("etc/passwd", "inside");
  root.link("link", "/../etc/passwd");
  EXPECT_EQ(must(read_regular_file(must(open_in_root(root.fd(), "link")), kibibytes(1))), "inside");
}

TEST(OpenBeneath, FollowsNoLink) {
  const test::TempFolder root;
  root.write("real/file", "");
  root.link("link", "real");
  EXPECT_TRUE(open_beneath(root.fd(), "real/file"));
  EXPECT_TRUE(failed_with(open_beneath(root.fd(), "link/file"), ELOOP));
  EXPECT_TRUE(S_ISLNK(must(status_of(must(open_beneath(root.fd(), "link")))).st_mode));
}

TEST(ReadFile, StopsAtItsLimit) {
  const test::TempFolder root;
  root.write("file", "12345");
  EXPECT_EQ(must(read_file(root.fd(), "file", Bytes{5})), "12345");
  EXPECT_TRUE(failed_with(read_file(root.fd(), "file", Bytes{4}), EFBIG));
}

TEST(ReplaceFile, LeavesNoDraft) {
  const test::TempFolder root;
  root.write("file", "old");
  must(replace_file(root.fd(), "file", "new", 0600));
  EXPECT_EQ(root.read("file"), "new");
  EXPECT_THAT(must(list_folder(root.fd())), testing::ElementsAre("file"));
}

TEST(MountTable, ReadsEscapesAndOptionalFields) {
  const auto table =
      must(parse_mount_table("7 2 0:5 /a /b\\040-\\040c ro,nosuid shared:1 - tmpfs my\\040fs rw,size=4k\n"));
  ASSERT_EQ(table.size(), 1U);
  EXPECT_EQ(unescape_mount_path(table[0].escaped_point), "/b - c");
  EXPECT_EQ(table[0].propagation, "shared:1");
  EXPECT_EQ(table[0].file_system_options, "rw,size=4k");
  EXPECT_TRUE(has_option(table[0].options, "nosuid"));
  EXPECT_FALSE(has_option(table[0].options, "suid"));
}

TEST(OpenProcess, RefusesAReusedPid) {
  ProcessId self = must(identify_process(::getpid()));
  EXPECT_TRUE(must(open_process(self)));
  ++self.start_time;
  EXPECT_FALSE(must(open_process(self)));
}

}  // namespace
}  // namespace cordon::sys
