#include "harden/harden.h"

#include <linux/mount.h>
#include <linux/sched.h>

#include <algorithm>

#include "harden/destinations.h"
#include "harden/environment.h"
#include "support/results.h"

namespace cordon::harden {
namespace {

using test::error_of;
using test::must;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

class Harden : public testing::Test {
 protected:
  Harden() {
    spec.process.args = {"true"};
    facts.resolved_root = "/images/one";
    facts.process.hard_rlimits.fill(1000);
  }

  Result<Hardened<Container>> attempt() {
    facts.sources.resize(spec.mounts.size());
    return harden(spec, policy, facts);
  }

  Hardened<Container> hardened() { return must(attempt()); }

  void add_tmpfs(std::string destination, std::vector<spec::MountOptions::Setting> settings = {}) {
    spec.mounts.push_back({std::move(destination), "tmpfs", "tmpfs", {.settings = std::move(settings)}});
  }

  std::vector<std::string> destinations() {
    const auto container = hardened();
    std::vector<std::string> places;
    for (const Mount& mount : container->file_system.mounts) places.push_back(destination_of(mount));
    return places;
  }

  std::string home() { return std::string(find_variable(hardened()->process.env, "HOME").value()); }
  Duration deadline() { return std::get<Deadline>(hardened()->lifetime).after_start; }

  static auto names(const char* field) { return Contains(Field(&Override::field, field)); }

  spec::Spec spec;
  policy::HostPolicy policy;
  HostFacts facts;
};

TEST_F(Harden, ACallerCanOnlyShortenTheDeadline) {
  EXPECT_EQ(deadline(), seconds(3600));
  spec.annotations["dev.cordon.deadline"] = "2h";
  EXPECT_EQ(deadline(), seconds(3600));
  EXPECT_THAT(hardened().overrides(), names("annotations.dev.cordon.deadline"));
  spec.annotations["dev.cordon.deadline"] = "0";
  EXPECT_EQ(deadline(), seconds(3600));
  spec.annotations["dev.cordon.deadline"] = "30s";
  spec.process.env = {"CORDON_DEADLINE=1m"};
  EXPECT_EQ(deadline(), seconds(30));
  policy.ceilings.deadline = seconds(5);
  EXPECT_EQ(deadline(), seconds(5));
}

TEST_F(Harden, AnUnreadableDeadlineNamesItsField) {
  spec.process.env = {"CORDON_DEADLINE=30"};
  EXPECT_THAT(error_of(attempt()), HasSubstr("process.env.CORDON_DEADLINE: \"30\" is not a duration"));
}

TEST_F(Harden, PriorityIsNeverRaised) {
  spec.process.rlimits = {{"RLIMIT_RTPRIO", RLIMIT_RTPRIO, 99, 99}, {"RLIMIT_NOFILE", RLIMIT_NOFILE, 5000, 5000}};
  spec.process.oom_score_adjustment = -1000;
  spec.process.scheduler = {SCHED_FIFO, -20};
  spec.process.io_priority = {spec::IoPriority::Class::kRealTime, 0};
  const Process process = hardened()->process;
  EXPECT_THAT(process.rlimits, ElementsAre(Field(&spec::Rlimit::hard, 0), Field(&spec::Rlimit::hard, 0),
                                           Field(&spec::Rlimit::soft, 1000)));
  EXPECT_EQ(process.oom_score_adjustment, 0);
  EXPECT_EQ(process.scheduler.policy, SCHED_NORMAL);
  EXPECT_EQ(process.scheduler.nice, 0);
  EXPECT_EQ(process.io_priority.io_class, spec::IoPriority::Class::kBestEffort);
}

TEST_F(Harden, OnlyNamespacedSysctlsAreSet) {
  spec.sysctls = {{"kernel.core_pattern", "|x"}, {"net/../kernel/panic", "1"}, {"net.ipv4.conf.a/1.forwarding", "1"}};
  const auto container = hardened();
  EXPECT_THAT(container->namespaces.sysctls,
              ElementsAre(Pair("net/ipv4/ip_unprivileged_port_start", "0"), Pair("net/ipv4/conf/a.1/forwarding", "1")));
  EXPECT_THAT(container.overrides(), names("linux.sysctl.kernel.core_pattern"));
}

TEST_F(Harden, MasksApplyWhenTheConfigListsNone) {
  EXPECT_THAT(hardened()->file_system.masked_paths, Contains("/proc/kcore"));
  EXPECT_THAT(hardened()->file_system.read_only_paths, Contains("/proc/sys"));
}

TEST_F(Harden, RefusesMountsWithNoSafeReading) {
  for (const char* place : {"/", "/proc", "/proc/sys"}) {
    spec.mounts.clear();
    add_tmpfs(place);
    EXPECT_THAT(error_of(attempt()), HasSubstr("mounts[0].destination")) << place;
  }
  spec.mounts = {{"/disk", "ext4", "/dev/sda"}};
  EXPECT_THAT(error_of(attempt()), HasSubstr("mounts[0].type"));
}

TEST_F(Harden, ScratchGoesUnderTheCallersMountsAndNeverOverThem) {
  add_tmpfs("/tmp");
  add_tmpfs("/run/lock");
  facts.process.passwd_home = facts.resolved_home = "/root";
  EXPECT_THAT(destinations(), ElementsAre("/root", "/var/tmp", "/run", "/dev/shm", "/tmp", "/run/lock"));
  EXPECT_EQ(home(), "/root");
}

TEST_F(Harden, ASystemOrMissingHomeIsReplaced) {
  spec.process.env = {"HOME=/nonexistent"};
  EXPECT_EQ(home(), "/run/home");
  for (const char* place : {"/", "/usr/sbin", "/etc/skel", "/usr/local/bin"}) {
    facts.resolved_home = place;
    EXPECT_EQ(home(), "/run/home");
    EXPECT_THAT(destinations(), Not(Contains(place)));
  }
}

TEST_F(Harden, AMissingHomeWithAMountInItIsKept) {
  spec.process.env = {"HOME=/home/me"};
  add_tmpfs("/home/me/.cache");
  EXPECT_EQ(home(), "/home/me");
  EXPECT_THAT(destinations(), Contains("/home/me"));
}

TEST_F(Harden, AMissingHomeInScratchSpaceIsMade) {
  spec.process.env = {"HOME=/run/app"};
  EXPECT_EQ(home(), "/run/app");
  EXPECT_EQ(destinations().back(), "/run/app");
}

TEST_F(Harden, AllTmpfsTogetherStayUnderTheMemoryLimit) {
  spec.resources.memory_limit = mebibytes(96).count;
  add_tmpfs("/huge", {{"size", "10g"}});
  add_tmpfs("/small", {{"size", "1m"}});
  const FileSystem file_system = hardened()->file_system;
  uint64_t total = file_system.scratch_size.count;
  for (const Mount& mount : file_system.mounts) {
    const auto* tmpfs = std::get_if<Tmpfs>(&mount);
    total += tmpfs != nullptr ? tmpfs->size.count : 0;
  }
  EXPECT_EQ(total, mebibytes(64).count);
  EXPECT_EQ(std::get<Tmpfs>(file_system.mounts.at(file_system.mounts.size() - 2)).size, mebibytes(1));
}

TEST_F(Harden, WhatReplacesAReadOnlyBindOfSharedMemoryIsReadOnly) {
  for (const uint64_t asked : {0, MOUNT_ATTR_RDONLY}) {
    spec.mounts = {{"/dev/shm", "bind", "/dev/shm", {.bind = true, .attributes = asked}}};
    const FileSystem file_system = hardened()->file_system;
    const auto shared = std::ranges::find(file_system.mounts, "/dev/shm", destination_of);
    EXPECT_EQ(std::get<Tmpfs>(*shared).attributes & MOUNT_ATTR_RDONLY, asked);
  }
}

TEST_F(Harden, ASandboxKeepsNothingOfTheCallers) {
  spec.annotations["io.kubernetes.cri.container-type"] = "sandbox";
  add_tmpfs("/data");
  const auto sandbox = hardened();
  EXPECT_TRUE(std::holds_alternative<PodSandbox>(sandbox->lifetime));
  EXPECT_TRUE(sandbox->process.args.empty());
  EXPECT_TRUE(sandbox->file_system.mounts.empty());
  spec.hooks.start_container = {{"/bin/true"}};
  EXPECT_THAT(error_of(attempt()), HasSubstr("hooks.startContainer"));
}

TEST_F(Harden, AnExecKeepsItsContainersProfileAndHome) {
  spec.process.apparmor_profile = "docker-default";
  const ExecDefaults defaults = hardened()->exec_defaults;
  spec.process.apparmor_profile = "unconfined";
  const auto process = must(harden_exec(spec.process, defaults, facts.process));
  EXPECT_EQ(process->apparmor_profile, "docker-default");
  EXPECT_THAT(process->env, Contains("HOME=/run/home"));
}

TEST(Environment, TheLastValueOfANameCounts) {
  EXPECT_THAT(without_repeats(std::vector<std::string>{"A=1", "AB=2", "A=3"}), ElementsAre("A=3", "AB=2"));
}

}  // namespace
}  // namespace cordon::harden
