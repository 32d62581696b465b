#include "harden/source_table.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/text.h"
#include "support/results.h"

namespace cordon::harden {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

void expect_all(SourceClass expected, std::string_view paths, uint32_t mode = S_IFDIR,
                const std::vector<Place>& places = default_places()) {
  for (const std::string_view path : split(paths, ' ')) {
    EXPECT_EQ(judge_source(path, mode, 0, places).kind, expected) << path;
  }
}

TEST(SourceTable, RefusesTheKernelStateRootsAndTheirAncestors) {
  expect_all(
      SourceClass::kRefused,
      "/ /proc /proc/1/root /sys/fs/cgroup /dev /dev/shm /dev/disk /run /run/user /run/user/1000 /var /var/lib "
      "/var/cache /var/lib/docker /var/lib/docker/volumes /var/lib/docker/volumes/v /var/lib/docker/containers/c "
      "/var/lib/docker/overlay2/x/merged /var/lib/kubelet/pods/p /run/containerd /run/cordon/box "
      "/var/cache/cordon /var/lib/cordon/reports /home/u/.local/state/cordon /run/user/1000/cordon/box "
      "/home/u/.local/share/containers/storage /run/user/1000/containers "
      "/run/containers/storage/overlay-containers/c/userdata");
}

TEST(SourceTable, ForcesSystemFoldersReadOnly) {
  expect_all(
      SourceClass::kSystem,
      "/etc /etc/cordon /usr/src/app /boot /var/spool/cron /var/log /run/systemd /run/user/1000/doc /run/secrets");
}

TEST(SourceTable, LeavesWorkspacesAlone) {
  expect_all(
      SourceClass::kOrdinary,
      "/home /home/u /home/u/.local/share /root/project /tmp /srv/x /opt/app /etcetera /devel /var/tmp /var/log/app "
      "/var/lib/jenkins/workspace /var/lib/docker-backup /run/media/u/disk /dev/shm/build");
}

TEST(SourceTable, AllowsWhatEnginesMakeForOneContainer) {
  expect_all(SourceClass::kEngineVolume,
             "/var/lib/docker/volumes/v/_data /var/lib/docker/200000.200000/volumes/v/_data/sub "
             "/var/lib/docker/containers/c/mounts/secrets/s /var/lib/containers/storage/volumes/v/_data "
             "/run/containers/storage/overlay-containers/c/userdata/run/secrets "
             "/home/u/.local/share/containers/storage/volumes/v/_data /var/lib/kubelet/pods/p/containers/app/5d1c9e0a "
             "/var/lib/kubelet/pods/p/volumes/kubernetes.io~empty-dir/x /var/lib/rancher/k3s/storage/pvc-1_default_x");
  expect_all(SourceClass::kEngineFile,
             "/var/lib/docker/containers/c/hosts /run/user/1000/containers/vfs-containers/c/userdata/.containerenv "
             "/var/lib/rancher/k3s/agent/containerd/io.containerd.grpc.v1.cri/sandboxes/s/resolv.conf "
             "/var/lib/kubelet/pods/p/etc-hosts",
             S_IFREG);
  expect_all(SourceClass::kRefused, "/var/lib/docker/containers/c/config.v2.json /run/cordon/box/hosts", S_IFREG);
}

TEST(SourceTable, ASocketComesBeforeItsPlace) {
  expect_all(SourceClass::kSocket, "/run/containerd/containerd.sock /dev/log /home/u/agent", S_IFSOCK);
  expect_all(SourceClass::kSocket, "/run/initctl", S_IFIFO);
}

TEST(SourceTable, JudgesADeviceByItsNumber) {
  EXPECT_EQ(judge_source("/dev/null", S_IFCHR, makedev(1, 3), default_places()).kind, SourceClass::kDevice);
  EXPECT_EQ(judge_source("/dev/null", S_IFCHR, makedev(1, 1), default_places()).kind, SourceClass::kRefused);
  EXPECT_EQ(judge_source("/home/u/null", S_IFBLK, makedev(1, 3), default_places()).kind, SourceClass::kRefused);
}

TEST(SourceTable, AUsersStateMayLieInsideAMount) {
  const std::vector<Place> places{{Place::Kind::kEngine, "/home/u/engine", true}};
  expect_all(SourceClass::kOrdinary, "/home/u", S_IFDIR, places);
  expect_all(SourceClass::kRefused, "/home/u/engine /home/u/engine/overlay", S_IFDIR, places);
  expect_all(SourceClass::kEngineVolume, "/home/u/engine/volumes/v/_data", S_IFDIR, places);
}

TEST(SourceTable, InfersACustomEngineRoot) {
  const auto roots_for = [](const std::string& source) {
    spec::Spec spec;
    spec.mounts.push_back({.destination = "/etc/hosts", .source = source, .options = {.bind = true}});
    return engine_roots_of(spec);
  };
  const std::string id(64, 'a');
  EXPECT_THAT(roots_for("/data/docker/containers/" + id + "/hosts"), ElementsAre("/data/docker"));
  EXPECT_THAT(roots_for("/data/containers/store/overlay-containers/" + id + "/userdata/hosts"),
              ElementsAre("/data/containers/store"));
  EXPECT_THAT(roots_for("/data/kubelet/pods/0b7c1f52-6a3e-4d0e-9c55-3f1d2a7e8b90/etc-hosts"),
              ElementsAre("/data/kubelet"));
  EXPECT_THAT(roots_for("/home/u/project/containers/web/hosts"), IsEmpty());
  EXPECT_THAT(roots_for("/home/u/project/containers/web/a-rather-long-name-for-a-folder/etc/hosts"), IsEmpty());
}

}  // namespace
}  // namespace cordon::harden
