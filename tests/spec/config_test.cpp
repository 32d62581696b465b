#include <linux/personality.h>
#include <linux/sched.h>
#include <sys/resource.h>

#include "base/text.h"
#include "json/tree.h"
#include "json/writer.h"
#include "spec/parse.h"
#include "support/results.h"
#include "sys/file.h"

namespace cordon::spec {
namespace {

using json::Kind;
using test::error_of;
using test::must;
using testing::StartsWith;
using Strings = std::vector<std::string>;

// A config that holds every field, any one of which can be replaced.
class Config : public testing::Test {
 protected:
  [[nodiscard]] Result<Spec> with(const std::string& path, const std::string& replacement) const {
    return parse_config(write(0, path, replacement), "/bundle");
  }

  const std::string text = must(sys::read_file(sys::kCwd, CORDON_SOURCE_DIR "/tests/spec/every_field.json"));
  const Spec spec = must(parse_config(text, "/bundle"));
  std::map<std::string, Kind> kinds;  // of every value, by path

 private:
  void SetUp() override {
    paths_.resize(tree_.nodes.size());
    index(0);
  }

  void index(uint32_t node) {
    const uint32_t keys = tree_.nodes[node].kind == Kind::kObject ? 1 : 0;
    for (uint32_t child = node + 1 + keys; child < tree_.after(node); child = tree_.after(child) + keys) {
      paths_[child] = tree_.path_of(child);
      kinds[paths_[child]] = tree_.nodes[child].kind == Kind::kFalse ? Kind::kTrue : tree_.nodes[child].kind;
      index(child);
    }
  }

  [[nodiscard]] std::string write(uint32_t node, const std::string& path, const std::string& replacement) const {
    if (paths_[node] == path) return replacement;
    const Kind kind = tree_.nodes[node].kind;
    if (kind == Kind::kString) return json::Writer().value(tree_.text(node)).take();
    if (kind == Kind::kNumber) return std::string(tree_.text(node));
    if (kind < Kind::kArray) return kind == Kind::kTrue ? "true" : "false";
    std::string items;
    for (uint32_t child = node + 1; child < tree_.after(node); child = tree_.after(child)) {
      if (child != node + 1) items += ',';
      if (kind == Kind::kObject) items += write(child++, path, replacement) + ":";
      items += write(child, path, replacement);
    }
    return kind == Kind::kObject ? "{" + items + "}" : "[" + items + "]";
  }

  const json::Tree tree_ = must(json::parse_tree(text, json::ByteEscapes::kRefused));
  Strings paths_;
};

TEST_F(Config, EveryWrongTypeNamesItsField) {
  const std::pair<Kind, const char*> samples[] = {{Kind::kTrue, "true"},
                                                  {Kind::kNumber, "1"},
                                                  {Kind::kString, "\"1\""},
                                                  {Kind::kArray, "[]"},
                                                  {Kind::kObject, "{}"}};
  ASSERT_GT(kinds.size(), 200U);
  for (const auto& [path, kind] : kinds) {
    for (const auto& [other, sample] : samples) {
      if (other == kind) continue;
      EXPECT_THAT(error_of(with(path, sample)), StartsWith(path + ": expected ")) << sample;
    }
    if (kind != Kind::kNumber) continue;
    for (const char* number : {"0.5", "18446744073709551616"}) {
      EXPECT_THAT(error_of(with(path, number)), StartsWith(path + ": expected an integer"));
    }
  }
}

// Whether the field must be there, or is an entry of an array or a map.
bool is_required(std::string_view path) {
  constexpr std::string_view kEndings =
      "] ociVersion root process .path .height .width user.uid user.gid process.args .cwd rlimits[0].type .soft .hard "
      ".policy .class ioPriority.priority .destination mounts[1].source mounts[1].uidMappings mounts[1].gidMappings "
      ".containerID .hostID .size namespaces[0].type namespaces[1].type .boottime linux.devices[0].type .eth0 .domain "
      ".mode .defaultAction .names .action .index .value .op .allow Device[0].major Device[0].minor .rate .pageSize "
      "Limits[0].limit priorities[0].name priorities[0].priority .mlx5_1";
  for (const std::string_view ending : split(kEndings, ' ')) {
    if (path.ends_with(ending)) return path != "linux.namespaces[0].path";
  }
  return false;
}

TEST_F(Config, NullIsAbsentOrNamesItsField) {
  for (const auto& [path, kind] : kinds) {
    EXPECT_THAT(error_of(with(path, "null")), StartsWith(is_required(path) ? path : "(no error)")) << path;
  }
}

TEST_F(Config, RefusesBadValues) {
  constexpr std::string_view kCases = R"(
ociVersion "2.0.0" "" "10.0" "1." "1.0" "1.0.x" "1.2x.0" "1.0.0.0"
annotations {"":"a"}
root.path ""
hostname "12345678901234567890123456789012345678901234567890123456789012345"
process.args []
process.cwd "work" ""
process.env[0] "A" "=b" ""
process.user.uid 4294967295 4294967296 -1
process.user.gid 4294967295
process.user.additionalGids[0] 4294967295
process.user.umask 512
process.rlimits[0].type "RLIMIT_WHAT"
process.rlimits [{"type":"RLIMIT_AS","soft":2,"hard":1}]
process.rlimits [{"type":"RLIMIT_AS","soft":1,"hard":1},{"type":"RLIMIT_AS","soft":1,"hard":1}]
process.oomScoreAdj -1001 1001
process.scheduler.policy "SCHED_WHAT"
process.scheduler.nice -21 20
process.ioPriority.priority -1 8
process.execCPUAffinity.final "2-1"
mounts[0].destination ""
mounts[1].source ""
hooks.poststop[0].path "hook"
hooks.prestart[0].timeout 0 -1
linux.namespaces[1].type "network" "net"
linux.namespaces[0].path "netns/a"
linux.gidMappings[0].size 0 4294967295
linux.timeOffsets {"realtime":{}} {"monotonic":{"nanosecs":1000000000}}
linux.maskedPaths[0] ""
linux.rootfsPropagation "open"
linux.personality.domain "BSD"
linux.seccomp.defaultAction "" "SCMP_ACT_WHAT"
linux.seccomp.architectures[0] "x86"
linux.seccomp.flags[0] "LOG"
linux.seccomp {"defaultAction":"SCMP_ACT_LOG","defaultErrnoRet":1}
linux.seccomp.syscalls[0] {"names":["bpf"],"action":"SCMP_ACT_ALLOW","errnoRet":1}
linux.seccomp.syscalls[0].names []
linux.seccomp.syscalls[0].args[0].index 6
linux.resources.devices[0].access "x"
linux.resources.cpu.cpus "0-4294967295"
linux.resources.cpu.mems "all"
linux.resources.hugepageLimits[0].pageSize "MB" "2" "../2MB" "2MB/x"
)";
  for (std::string_view line : split(kCases, '\n')) {
    const std::string path(take_until(line, ' '));
    for (const std::string_view value : split(line, ' ')) {
      EXPECT_THAT(error_of(with(path, std::string(value))), StartsWith(path)) << value;
    }
  }
}

TEST_F(Config, TakesAnySemanticVersionOne) {
  for (const char* version : {R"("1.0.2-dev")", R"("1.1.0+dev")", R"("1.1.0-rc.3")", R"("1.12.0")"}) {
    EXPECT_TRUE(with("ociVersion", version)) << version;
  }
}

TEST_F(Config, IgnoresUnknownKeysButNotCaseVariants) {
  EXPECT_EQ(must(with("root", R"({"path": "/a", "later": [null]})")).root_path, "/a");
  EXPECT_THAT(error_of(with("root", R"({"path": "/a", "Path": "/"})")), StartsWith("root.Path: "));
}

TEST_F(Config, LimitsSize) {
  std::string padded = text + std::string(kLargestConfig.count - text.size(), ' ');
  EXPECT_TRUE(parse_config(padded, "/bundle"));
  EXPECT_EQ(error_of(parse_config(padded + " ", "/bundle")), "the JSON is larger than 16 MiB");
}

template <class... Values>
std::string line(const Values&... values) {
  return join(Strings{cordon::format("{}", values)...}, " ");
}

TEST_F(Config, ReadsTheProcess) {
  const Process& p = spec.process;
  EXPECT_EQ(line(join(p.args, "|"), p.env.at(0), p.cwd, p.terminal, p.no_new_privileges, join(p.capabilities, "")),
            "sh| A= /work true true ABCDE");
  EXPECT_EQ(line(p.user.uid, p.user.gid, p.user.groups.at(0), *p.user.umask, p.console_size->rows,
                 p.console_size->columns, *p.oom_score_adjustment, p.apparmor_profile, p.selinux_label),
            "1 2 3 18 25 80 -1000 profile label");
  EXPECT_EQ(line(p.rlimits.at(0).resource, p.rlimits.at(0).soft, p.rlimits.at(0).hard, p.scheduler->policy),
            line(int{RLIMIT_NOFILE}, 1024, UINT64_MAX, SCHED_BATCH));
  EXPECT_EQ(line(p.scheduler->nice, static_cast<int>(p.io_priority->io_class), p.io_priority->level, p.exec_cpus.at(1)),
            "5 3 4 2");
}

TEST_F(Config, ReadsTheContainer) {
  EXPECT_EQ(line(spec.oci_version, spec.root_path, spec.root_read_only, spec.hostname, spec.domainname,
                 spec.annotations.at("a.b"), spec.sysctls.at("kernel.msgmax"), spec.cgroups_path, spec.mount_label),
            "1.3.0 /bundle/rootfs true host domain c 9 /group mount label");
  const Mount& data = spec.mounts.at(1);
  EXPECT_EQ(line(spec.mounts.at(0).destination, spec.mounts.at(0).source, data.source, data.options.bind),
            "/tmp tmpfs /bundle/../data true");
  EXPECT_TRUE(data.options.id_map == MountOptions::IdMap::kTop && data.gid_mappings.at(0) == (IdRange{4, 5, 6}));
  const Hooks& h = spec.hooks;
  EXPECT_EQ(line(h.prestart.at(0).path, h.create_runtime.at(0).path, h.create_container.at(0).path,
                 h.start_container.at(0).path, h.poststart.at(0).path, h.poststop.at(0).path,
                 h.prestart.at(0).args.at(0), h.prestart.at(0).env.at(0), *h.prestart.at(0).timeout_seconds),
            "/1 /2 /3 /4 /5 /6 one A=b 5");
  EXPECT_EQ(line(spec.find_namespace(CLONE_NEWNET)->path, spec.time_offsets.at(0).seconds, spec.device_paths.at(0),
                 spec.network_devices.at(0), spec.masked_paths.at(0), spec.read_only_paths.at(0)),
            "/run/netns/a -7 /dev/fuse eth0 /proc/kcore /proc/sys");
  EXPECT_TRUE(spec.personality == PER_LINUX32);
  EXPECT_EQ(join(spec.unapplied_fields, " "),
            "linux.seccomp.listenerPath linux.personality.flags linux.intelRdt linux.memoryPolicy "
            "process.scheduler.priority process.scheduler.flags process.execCPUAffinity.initial "
            "linux.resources.memory.kernelTCP linux.resources.blockIO.weightDevice[0].leafWeight "
            "linux.resources.network linux.resources.rdma");
}

TEST_F(Config, ReadsResources) {
  const Resources& r = spec.resources;
  EXPECT_EQ(line(*r.memory_limit, *r.memory_reservation, *r.memory_and_swap, *r.swappiness, r.disable_oom_killer,
                 *r.cpu_shares, *r.cpu_quota, *r.cpu_burst, *r.cpu_period, *r.cpu_realtime_runtime, *r.pids_limit),
            "-1 2 3 5 true 6 7 8 9 10 11");
  const BlockIo& io = r.block_io;
  EXPECT_EQ(line(*io.weight, io.device_weights.at(0).value, io.read_bytes.at(0).value, io.write_bytes.at(0).value,
                 io.read_operations.at(0).value, io.write_operations.at(0).value, r.huge_pages.at(0).limit, r.cpus,
                 r.memory_nodes, r.unified.at("memory.high"), r.allows_other_devices),
            "12 13 14 15 16 17 18 0-3 1 max false");
  for (const char* rule : {R"({"allow": true})", R"({"allow": true, "type": "c", "major": 1})",
                           R"({"allow": true, "type": "b", "major": 1, "minor": 3})"}) {
    EXPECT_TRUE(must(with("linux.resources.devices[0]", rule)).resources.allows_other_devices) << rule;
  }
}

TEST_F(Config, ReadsSeccomp) {
  const SeccompProfile::Rule& rule = spec.seccomp->rules.at(0);
  const SeccompProfile::Comparison& comparison = rule.comparisons.at(0);
  EXPECT_EQ(line(spec.seccomp->default_action.value, rule.names.at(0), rule.action.value, comparison.index,
                 comparison.value, comparison.value_two, spec.seccomp->rules.at(1).action.value),
            "38 clone 2 5 3 4 1");
  EXPECT_TRUE(rule.action.kind == SeccompProfile::Action::Kind::kTrace);
  EXPECT_TRUE(comparison.op == SeccompProfile::Comparison::Operator::kMaskedEqual);
  EXPECT_FALSE(must(with("linux.seccomp", R"({"defaultAction": ""})")).seccomp);
}

TEST(Parts, ParseOnTheirOwn) {
  EXPECT_EQ(must(parse_process(R"({"args": ["id"], "cwd": "/"})")).args, Strings{"id"});
  EXPECT_EQ(error_of(parse_process(R"({"cwd": "/"})")), "args: is required");
  EXPECT_EQ(must(parse_resources(R"({"memory": {"kernel": 1}})")).unapplied_fields, Strings{"memory.kernel"});
}

TEST(Parts, AConsoleSizeIsIgnoredWithoutATerminal) {
  const std::string process = R"({"args": ["id"], "cwd": "/", "consoleSize": {"height": 70000, "width": 1})";
  EXPECT_FALSE(must(parse_process(process + "}")).console_size);
  EXPECT_THAT(error_of(parse_process(process + R"(, "terminal": true})")), StartsWith("consoleSize.height"));
}

TEST(CpuList, IsSortedAndBounded) {
  EXPECT_EQ(must(parse_cpu_list("8191, 2-3,0-2,2\n")), (std::vector<unsigned>{0, 1, 2, 3, 8191}));
  EXPECT_TRUE(must(parse_cpu_list("")).empty());
  for (const char* text : {"8192", "1-", "-1", "3-1", "1,,2", "1-2-3", "a"}) EXPECT_FALSE(parse_cpu_list(text)) << text;
}

TEST(Example, IsHardened) {
  for (const bool rootless : {false, true}) {
    const Spec spec = must(parse_config(example_config(rootless, 1000, 1001), "/bundle"));
    EXPECT_EQ(line(spec.process.args.at(0), spec.root_path, spec.process.terminal), "sh /bundle/rootfs true");
    EXPECT_TRUE(spec.root_read_only && spec.process.no_new_privileges && spec.process.capabilities.empty());
    EXPECT_EQ(spec.find_namespace(CLONE_NEWUSER) != nullptr, rootless);
    EXPECT_TRUE(spec.uid_mappings == std::vector<IdRange>(rootless ? 1 : 0, {0, 1000, 1}));
    EXPECT_TRUE(spec.gid_mappings == std::vector<IdRange>(rootless ? 1 : 0, {0, 1001, 1}));
  }
}

}  // namespace
}  // namespace cordon::spec
