#include "ops/features.h"

#include "base/text.h"
#include "json/writer.h"
#include "spec/parse.h"

namespace cordon::ops {
namespace {

#ifdef __aarch64__
constexpr std::string_view kArchitecture = "AARCH64";
#else
constexpr std::string_view kArchitecture = "X86_64";
#endif

std::vector<std::string> names(std::string_view prefix, std::string_view words) {
  std::vector<std::string> all;
  for (const std::string_view word : split(words, ' ')) all.push_back(std::string(prefix).append(word));
  return all;
}

void write_switch(json::Writer& out, std::string_view name, bool enabled) {
  out.begin_object(name).field("enabled", enabled).end_object();
}

void write_seccomp(json::Writer& out) {
  out.begin_object("seccomp").field("enabled", true);
  out.field("actions", names("SCMP_ACT_", "ALLOW ERRNO KILL KILL_PROCESS KILL_THREAD LOG TRACE TRAP"));
  out.field("operators", names("SCMP_CMP_", "EQ GE GT LE LT MASKED_EQ NE"));
  out.field("archs", names("SCMP_ARCH_", kArchitecture));
  out.field("knownFlags", names("SECCOMP_FILTER_FLAG_", "TSYNC LOG SPEC_ALLOW WAIT_KILLABLE_RECV"));
  out.field("supportedFlags", names("SECCOMP_FILTER_FLAG_", "TSYNC LOG"));
  out.end_object();
}

void write_linux(json::Writer& out) {
  out.begin_object("linux");
  out.field("namespaces", names("", "cgroup ipc mount network pid time user uts"));
  out.begin_array("capabilities").end_array();
  out.begin_object("cgroup").field("v1", true).field("v2", true).field("systemd", true).field("systemdUser", true);
  out.field("rdma", false).end_object();
  write_seccomp(out);
  write_switch(out, "apparmor", true);
  write_switch(out, "selinux", true);
  write_switch(out, "intelRdt", false);
  write_switch(out, "netDevices", false);
  write_switch(out.begin_object("mountExtensions"), "idmap", true);
  out.end_object().end_object();
}

}  // namespace

std::string features_json() {
  json::Writer out(json::Writer::Layout::kIndented);
  out.begin_object().field("ociVersionMin", "1.0.0").field("ociVersionMax", spec::kOciVersion);
  out.field("hooks", names("", "prestart createRuntime createContainer startContainer poststart poststop"));
  out.field("mountOptions", spec::known_mount_options());
  write_linux(out);
  out.begin_object("annotations").field("dev.cordon.version", CORDON_VERSION).end_object();
  return out.end_object().take();
}

}  // namespace cordon::ops
