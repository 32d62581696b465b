#include "base/text.h"
#include "json/writer.h"
#include "spec/parse.h"

namespace cordon::spec {
namespace {

void write_process(json::Writer& out) {
  out.begin_object("process").field("terminal", true);
  out.begin_object("user").field("uid", 0).field("gid", 0).end_object();
  out.begin_array("args").value("sh").end_array();
  out.field("env", split("PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin TERM=xterm", ' '));
  out.field("cwd", "/").begin_object("capabilities");
  for (const std::string_view set : split("bounding effective inheritable permitted ambient", ' ')) {
    out.begin_array(set).end_array();
  }
  out.end_object().field("noNewPrivileges", true).end_object();
}

void write_mounts(json::Writer& out) {
  const auto mount = [&](std::string_view destination, std::string_view type, std::string_view options) {
    out.begin_object().field("destination", destination).field("type", type).field("source", type);
    out.field("options", split(options, ',')).end_object();
  };
  out.begin_array("mounts");
  mount("/proc", "proc", "nosuid,noexec,nodev");
  mount("/dev", "tmpfs", "nosuid,ro,mode=755,size=64k");
  mount("/dev/pts", "devpts", "nosuid,noexec,newinstance,ptmxmode=0666,mode=0620");
  mount("/dev/shm", "tmpfs", "nosuid,noexec,nodev,mode=1777,size=64m");
  mount("/dev/mqueue", "mqueue", "nosuid,noexec,nodev");
  mount("/sys", "sysfs", "nosuid,noexec,nodev,ro");
  mount("/sys/fs/cgroup", "cgroup", "nosuid,noexec,nodev,ro");
  mount("/tmp", "tmpfs", "nosuid,nodev,mode=1777");
  out.end_array();
}

void write_mapping_to_root(json::Writer& out, std::string_view key, uint32_t id) {
  out.begin_array(key).begin_object().field("containerID", 0).field("hostID", id).field("size", 1);
  out.end_object().end_array();
}

void write_linux(json::Writer& out, bool rootless, uint32_t uid, uint32_t gid) {
  out.begin_object("linux").begin_array("namespaces");
  for (const std::string_view type : split("pid network ipc uts mount cgroup user", ' ')) {
    if (rootless || type != "user") out.begin_object().field("type", type).end_object();
  }
  out.end_array();
  if (rootless) {
    write_mapping_to_root(out, "uidMappings", uid);
    write_mapping_to_root(out, "gidMappings", gid);
  }
  out.field("maskedPaths", split("/proc/acpi /proc/kcore /proc/keys /proc/scsi /proc/timer_list /sys/firmware", ' '));
  out.field("readonlyPaths", split("/proc/bus /proc/fs /proc/irq /proc/sys /proc/sysrq-trigger", ' '));
  out.end_object();
}

}  // namespace

// It names no limits, so the host policy's ceilings apply.
std::string example_config(bool rootless, uint32_t uid, uint32_t gid) {
  json::Writer out(json::Writer::Layout::kIndented);
  out.begin_object().field("ociVersion", kOciVersion);
  write_process(out);
  out.begin_object("root").field("path", "rootfs").field("readonly", true).end_object();
  out.field("hostname", "cordon");
  write_mounts(out);
  write_linux(out, rootless, uid, gid);
  return out.end_object().take() + "\n";
}

}  // namespace cordon::spec
