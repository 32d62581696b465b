#include "launch/mount_ledger.h"
#include "launch/mount_point.h"
#include "support/results.h"
#include "support/temp_folder.h"
#include "sys/file.h"

namespace cordon::launch {
namespace {

using test::error_of;
using test::must;
using testing::HasSubstr;

constexpr uint64_t kWritable = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;
const std::string kRoot = "1 0 0:1 / / ro,nosuid,nodev - ext4 a rw\n";
const std::string kWork = "2 1 0:2 / /work rw,nosuid,nodev - ext4 b rw\n";
const std::string kUnderWork = "3 2 0:3 / /work/sub rw,nosuid,nodev - ext4 c rw\n";

TEST(MountLedger, AMountThatWasNotEnteredMustBeReadOnly) {
  MountLedger ledger;
  EXPECT_THAT(error_of(ledger.verify(kRoot + kWork)), HasSubstr("\"/work\" is not ro"));
  ledger.enter(2, kWritable);
  EXPECT_TRUE(ledger.verify(kRoot + kWork));
  EXPECT_THAT(error_of(ledger.verify(kRoot + kWork + kUnderWork)), HasSubstr("\"/work/sub\" is not ro"));
  ledger.enter(2, kWritable, sys::Depth::kAll);
  EXPECT_TRUE(ledger.verify(kRoot + kWork + kUnderWork));
}

TEST(MountLedger, RefusesASharedMount) {
  EXPECT_THAT(error_of(MountLedger().verify("1 0 0:1 / / ro,nosuid,nodev master:4 - ext4 a rw\n")),
              HasSubstr("is not private"));
}

TEST(MountLedger, AHookCanNeitherAddAWritableMountNorRemoveOne) {
  MountLedger ledger;
  ledger.enter(2, kWritable, sys::Depth::kAll);
  must(ledger.remember(kRoot + kWork + "9 0 0:9 / /gone rw - ext4 host rw\n", 1));
  must(ledger.expect_unchanged(kRoot + kWork + kUnderWork));
  EXPECT_THAT(error_of(ledger.verify(kRoot + kWork + kUnderWork)), HasSubstr("\"/work/sub\" is not ro"));
  must(ledger.remember(kRoot + kWork + "9 0 0:9 / /gone rw - ext4 host rw\n", 1));
  EXPECT_THAT(error_of(ledger.expect_unchanged(kRoot)), HasSubstr("removed or changed the mount on \"/work\""));
}

TEST(MountPoint, IsMadeInsideTheRootWhereverALinkLeads) {
  const test::TempFolder host;
  host.make_folder("outside");
  host.link("root/absolute", host.path("outside"));
  host.link("root/relative", "../../outside/");
  const sys::Fd root = must(sys::open(host.path("root"), O_PATH));
  EXPECT_EQ(must(sys::path_of(must(make_in_root(root, "/absolute/a/b", Shape::kFolder)))),
            host.path("root") + host.path("outside/a/b"));
  EXPECT_EQ(must(sys::path_of(must(make_in_root(root, "/relative/c", Shape::kFile)))), host.path("root/outside/c"));
  EXPECT_THAT(must(sys::list_folder(must(sys::open(host.path("outside"), O_PATH)))), testing::IsEmpty());
}

TEST(MountPoint, ProcMustBeARealFolder) {
  const test::TempFolder root;
  root.make_folder("elsewhere");
  root.link("proc", "elsewhere");
  EXPECT_THAT(error_of(make_real_folder(root.fd(), "proc")), HasSubstr("must be a real folder"));
  EXPECT_TRUE(make_real_folder(root.fd(), "sys"));
}

}  // namespace
}  // namespace cordon::launch
