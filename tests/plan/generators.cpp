#include "plan/generators.h"

#include <rapidcheck.h>

#include "base/format.h"
#include "base/text.h"
#include "json/writer.h"

namespace cordon::test {
namespace {

using Strings = std::vector<std::string>;

bool one_in(uint64_t count) { return any_below(count) == count - 1; }

// The choices have "|" between them.
std::string any_of(std::string_view choices) {
  const auto all = split(choices, '|');
  return std::string(all[any_below(all.size())]);
}

// Each of `usual`, and now and then one that is likely to be refused.
std::string any_of(std::string_view usual, std::string_view rare) { return any_of(one_in(25) ? rare : usual); }

template <class Make>
std::vector<std::invoke_result_t<Make>> up_to(uint64_t most, Make make) {
  std::vector<std::invoke_result_t<Make>> items(any_below(most + 1));
  for (auto& item : items) item = make();
  return items;
}

// Leaves out the empty ones.
std::string with_commas(Strings parts) {
  std::erase(parts, "");
  return join(parts, ",");
}

std::string some_of(Strings members) {
  std::erase_if(members, [](const std::string& /*member*/) { return !one_in(3); });
  return with_commas(members);
}

template <class T>
std::string member(std::string_view key, const T& value) {
  return cordon::format(R"("{}":{})", key, json::Writer().value(value).take());
}

template <class T>
std::string member(std::string_view key, const std::optional<T>& value) {
  return value ? member(key, *value) : "";
}

std::string object(const Strings& members) { return "{" + with_commas(members) + "}"; }
std::string object(std::string_view key, const Strings& members) {
  return cordon::format(R"("{}":{})", key, object(members));
}
std::string array(std::string_view key, const Strings& items) {
  return cordon::format(R"("{}":[{}])", key, with_commas(items));
}

std::optional<int64_t> any_request() {
  if (one_in(2)) return any_amount();
  const std::optional<int64_t> none[] = {std::nullopt, 0, -1, INT64_MIN};
  return none[any_below(std::size(none))];
}

std::string any_deadline() {
  return one_in(2) ? cordon::format("{}ns", any_amount() / 2)
                   : any_of("30s|0|-1| |2h|1h|59m59.9s|1000d|0.5ns|0s", "30|-5s|never|1e9h");
}

std::string any_id_maps() {
  const std::string range =
      object({member("containerID", any_below(2) * 1000), R"("size":65536,"hostID":)" + any_of("100000|0|1000|1001")});
  return with_commas({array("uidMappings", {range}), array("gidMappings", {range})});
}

std::map<std::string, std::string> any_unified_keys() {
  std::map<std::string, std::string> keys;
  for (uint64_t left = any_below(4); left > 0; --left) {
    const std::string key = any_of(
        "memory.high|memory.max|pids.max|cpu.max|io.weight|cpu.weight|memory.swap.max|memory.min|cgroup.procs|"
        "cpu.max.burst|cpu.weight.nice|hugetlb./../memory.max|io.bfq.weight");
    std::string& value = keys[key] = one_in(2) ? std::to_string(any_amount() / 2) : any_of("max|0|1");
    if (key == "cpu.max" && one_in(2)) value += cordon::format(" {}", any_amount() / 2);
    if (key.ends_with(".weight")) value = any_of("50|10000|default 70|8:0 500|8:0\t500 70|500 70");
  }
  return keys;
}

MountText any_mount() {
  MountText mount{.destination = any_place(), .type = any_of("bind|bind|tmpfs", "proc|sysfs|ext4|overlay|cgroup")};
  mount.source = any_of(
      "/home/me/repo|/home/me/repo|/srv/data|/home/me/repo/.git|/home/me/a.txt|relative|/etc|/usr/src/repo|/run/a.sock|"
      "/run/docker.sock|/tmp/a.fifo|/dev/null|/var/lib/docker/volumes/a/_data|/home/me/../../etc/ssl",
      "/|/proc|/sys/kernel|/dev|/dev/sda|/dev/mem|/var/lib/docker|/var|/run/cordon|/srv/../proc/1");
  mount.options = up_to(4, [] {
    return any_of(
        "rw|ro|rro|rrw|suid|rsuid|dev|rdev|exec|noexec|rshared|slave|tmpcopyup|size=1m|size=1t|size=0|"
        "size=90%|nr_blocks=0|nr_inodes=0|nr_inodes=1g|mode=4777|huge=always|noswap,size=0",
        "idmap|size=-1|mode=x|rbind");
  });
  if (one_in(5)) mount.id_maps = any_id_maps();
  return mount;
}

std::string any_namespaces() {
  Strings namespaces;
  for (const char* type : {"network", "pid", "ipc", "uts", "mount", "cgroup"}) {
    const uint64_t how = any_below(3);
    if (how < 2) namespaces.push_back(object({member("type", type), how == 1 ? R"("path":"/proc/1/ns/a")" : ""}));
  }
  if (!one_in(4)) return array("namespaces", namespaces);
  namespaces.emplace_back(R"({"type":"user"})");
  return with_commas({array("namespaces", namespaces), any_id_maps()});
}

}  // namespace

uint64_t any_below(uint64_t count) {
  static const rc::Gen<uint64_t> any = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint64_t>());
  return *any % count;
}

int64_t any_amount() {
  constexpr int64_t kEdges[] = {1000, 3, 4096, 100'000, 400'000, 1'000'000, int64_t{4} << 30, INT64_MAX - 1};
  if (one_in(2)) return kEdges[any_below(std::size(kEdges))] + static_cast<int64_t>(any_below(3)) - 1;
  const uint64_t bits = any_below(one_in(2) ? 63 : 20);
  return static_cast<int64_t>(any_below(uint64_t{1} << bits)) + 1;
}

std::string any_place() {
  return any_of(
      "/work|/work/a|/tmp|/run|/root|/usr|/etc/hosts|/etc//resolv.conf|/run/.containerenv|/dev/shm|/dev/shm/a|/dev/pts",
      "/|/proc|/proc/sys|/sys|/sys/fs/cgroup|/dev|/work/../proc/1|/.");
}

std::string ResourcesText::json() const {
  return object({object("memory", {member("limit", memory), other_memory}), object("pids", {member("limit", pids)}),
                 object("cpu", {member("quota", cpu_quota), member("period", cpu_period), other_cpu}),
                 member("unified", unified), others});
}

std::string ProcessText::json() const {
  const std::string files =
      object({R"("type":"RLIMIT_NOFILE")", member("soft", open_files), member("hard", open_files)});
  return object({R"("args":["sh"],"cwd":"/")", member("env", env), member("oomScoreAdj", oom_score),
                 object("scheduler", {member("policy", scheduler), member("nice", nice)}),
                 array("rlimits", {open_files ? files : "", other_rlimits}), others});
}

std::string ConfigText::json() const {
  Strings mounted;
  for (const MountText& mount : mounts) {
    mounted.push_back(object({member("destination", mount.destination), member("type", mount.type),
                              member("source", mount.source), member("options", mount.options), mount.id_maps}));
  }
  return object({R"("ociVersion":"1.2.0","process":)" + process.json(), array("mounts", mounted),
                 member("annotations", annotations), others,
                 object("linux", {R"("resources":)" + resources.json(), member("maskedPaths", masked_paths),
                                  member("readonlyPaths", read_only_paths), other_linux})});
}

ResourcesText any_resources() {
  return {.memory = any_request(),
          .pids = any_request(),
          .cpu_quota = any_request(),
          .cpu_period = any_request(),
          .unified = any_unified_keys(),
          .other_memory = some_of({R"("swap":-1)", R"("disableOOMKiller":true)", R"("reservation":999999999999)"}),
          .other_cpu = some_of({R"("shares":262144)", R"("burst":1000000)", R"("realtimeRuntime":950000)"}),
          .others = some_of({R"("devices":[{"allow":true,"access":"rwm"}])",
                             R"("blockIO":{"weight":1000,"weightDevice":[{"major":8,"minor":0,"weight":999}]})"})};
}

ProcessText any_process() {
  ProcessText process{
      .scheduler = any_of("SCHED_OTHER|SCHED_IDLE|SCHED_BATCH|SCHED_FIFO|SCHED_RR|SCHED_ISO|SCHED_DEADLINE"),
      .other_rlimits = some_of({R"({"type":"RLIMIT_RTPRIO","soft":99,"hard":99})",
                                R"({"type":"RLIMIT_NICE","soft":0,"hard":18446744073709551615})"}),
      .others = some_of(
          {R"("capabilities":{"bounding":["CAP_SYS_ADMIN"],"ambient":["CAP_NET_RAW"]})", R"("noNewPrivileges":true)",
           R"("selinuxLabel":"spc_t")", member("apparmorProfile", any_of("unconfined|other")),
           object("user", {R"("gid":1000,"uid":)" + any_of("0|1000|1001", R"(4294967295|-1|"0")")}),
           object("ioPriority",
                  {member("class", "IOPRIO_CLASS_" + any_of("BE|RT|IDLE")), member("priority", any_below(8))})})};
  if (one_in(2)) process.env.push_back("HOME=" + any_of("/home/me|/|/usr|/etc/a|/tmp/a|/proc/1|/work/a|../bin"));
  if (one_in(2)) process.oom_score = static_cast<int64_t>(any_below(2001)) - 1000;
  if (one_in(2)) process.nice = static_cast<int64_t>(any_below(40)) - 20;
  if (one_in(2)) process.open_files = any_amount();
  return process;
}

ConfigText any_config() {
  ConfigText config{
      .process = any_process(),
      .resources = any_resources(),
      .mounts = up_to(4, any_mount),
      .masked_paths = up_to(2, any_place),
      .read_only_paths = up_to(2, any_place),
      .other_linux = with_commas(
          {any_namespaces(),
           some_of({R"("devices":[{"path":"/dev/sda","type":"b","major":8,"minor":0}])",
                    R"("rootfsPropagation":"rshared","netDevices":{"eth0":{}})",
                    R"("seccomp":{"defaultAction":"SCMP_ACT_ALLOW"})",
                    object("sysctl", {member(any_of("net.ipv4.ip_forward|kernel.core_pattern|net/../kernel/panic|"
                                                    "net.//.vm.swappiness|fs.file-max|kernel.shmmax"),
                                             "1")})})}),
      .others =
          with_commas({object("root", {member("path", any_of("rootfs", "/|/a/..")), member("readonly", one_in(2))}),
                       some_of({R"("hooks":{"startContainer":[{"path":"/bin/sh"}]})"})})};
  if (one_in(2)) config.annotations["dev.cordon.deadline"] = any_deadline();
  if (one_in(3)) config.process.env.push_back("CORDON_DEADLINE=" + any_deadline());
  if (one_in(10)) config.annotations["io.kubernetes.cri.container-type"] = "sandbox";
  return config;
}

std::string any_host_policy() {
  return object({object("ceilings", {some_of({member("memory", any_of("1MiB|100MB|64GiB|4000000TiB")),
                                              member("pids", any_below((1 << 22) - 1) + 1),
                                              R"("cpus":)" + any_of("0.01|0.333|1.5|1000000"),
                                              member("deadline", any_of("1ns|30s|100d"))})}),
                 some_of({R"("allowed_sockets":["/var/run/a.sock"])"})});
}

}  // namespace cordon::test
