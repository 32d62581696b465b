#include "selftest/launcher.h"

#include "base/path.h"
#include "base/text.h"
#include "json/writer.h"
#include "selftest/doctor.h"
#include "sys/executable.h"
#include "sys/file.h"

namespace cordon::selftest {
namespace {

constexpr Trial kTrials[] = {Trial::kReach, Trial::kLimits, Trial::kDeadline, Trial::kRefusal};

std::string program_inside() { return cordon::format("/{}", path::name(sys::program_path())); }

Words probe_command(std::string program, Trial trial, const Targets& targets) {
  return {std::move(program),
          std::string(kProbeFlag),
          std::string(kTrialNames[static_cast<size_t>(trial)]),
          targets.base,
          targets.name,
          targets.port,
          targets.namespaces};
}

std::string deadline_variable(Trial trial) {
  if (trial == Trial::kRefusal) return "CORDON_DEADLINE=soon";
  return "CORDON_DEADLINE=" + (trial == Trial::kDeadline ? kTrialDeadline : seconds(60)).text();
}

void write_mount(json::Writer& out, std::string_view type, std::string_view source, std::string_view destination,
                 std::string_view options) {
  out.begin_object().field("type", type).field("source", source).field("destination", destination);
  out.field("options", split(options, ',')).end_object();
}

void write_limits(json::Writer& out) {
  out.begin_object("resources").begin_object("pids").field("limit", kTrialPids).end_object();
  out.begin_object("memory").field("limit", kTrialMemory.count).end_object();
  out.begin_object("cpu").field("period", 100'000).field("quota", kTrialMillicpus * 100).end_object().end_object();
}

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

}  // namespace

std::string Launcher::id_of(Trial trial) const {
  return cordon::format("{}-{}", stage_.name(), kTrialNames[static_cast<size_t>(trial)]);
}

// No namespace but the one that mounts need, no mask, no profile and a writable root.
std::string Launcher::config(Trial trial) const {
  json::Writer out;
  out.begin_object().field("ociVersion", "1.0.2").begin_object("root").field("path", "rootfs").end_object();
  out.begin_object("process").field("args", probe_command(program_inside(), trial, stage_.inside())).field("cwd", "/");
  out.field("env", Words{deadline_variable(trial)});
  out.begin_object("user")
      .field("uid", ::geteuid())
      .field("gid", ::getegid())
      .end_object()
      .begin_object("capabilities");
  for (const char* set : {"bounding", "effective", "permitted"})
    out.field(set, Words{"CAP_DAC_OVERRIDE", "CAP_SYS_NICE"});
  out.end_object().end_object().begin_array("mounts");
  write_mount(out, "proc", "proc", "/proc", "");
  write_mount(out, "tmpfs", "tmpfs", "/dev", "size=64k");
  write_mount(out, "sysfs", "sysfs", "/sys", "");
  write_mount(out, "cgroup", "cgroup", "/sys/fs/cgroup", "");
  write_mount(out, "bind", sys::program_path(), program_inside(), "bind,ro");  // TMPDIR may be noexec
  write_mount(out, "bind", stage_.work(), stage_.inside().work(), "rbind");
  out.end_array().begin_object("linux");
  out.begin_array("namespaces").begin_object().field("type", "mount").end_object().end_array();
  out.begin_array("devices").begin_object().field("path", "/dev/extra").field("type", "c");
  out.field("major", 1).field("minor", 3).end_object().end_array();  // one more null device
  if (trial == Trial::kLimits) write_limits(out);
  return out.end_object().end_object().take();
}

Words Launcher::engine_command(Trial trial) const {
  Words words{
      subject_.engine, "run", "--rm", "--pull=never", "--name=" + id_of(trial), "--runtime=" + subject_.runtime};
  append(words, {"--privileged", "--network=host", "--pid=host", "--ipc=host", "--uts=host", "--userns=host"});
  append(words, {"--env", deadline_variable(trial), "--volume", stage_.work() + ":" + stage_.inside().work()});
  if (trial == Trial::kLimits) {
    append(words, {cordon::format("--memory={}", kTrialMemory.count), cordon::format("--pids-limit={}", kTrialPids),
                   cordon::format("--cpus={}", kTrialMillicpus / 1000.0)});
  }
  words.push_back(image());
  append(words, probe_command(program_inside(), trial, stage_.inside()));
  return words;
}

Result<> Launcher::call(std::string_view action, const Words& command) const {
  const Ending ending = Task(command, stage_.folder()).finish();
  if (ending.status == 0) return {};
  return fail("{}: {} ended with {}", action, command.front(), printable(ending.summary()));
}

Result<> Launcher::prepare() {
  if (subject_.engine.empty()) {
    for (const Trial trial : kTrials) {
      const std::string bundle = path::join(stage_.folder(), id_of(trial));
      TRY(put_file(bundle + "/config.json", config(trial)));
      TRY(sys::make_folders(bundle + "/rootfs", 0777));
    }
    return {};
  }
  const std::string& program = sys::program_path();
  TRY(call("pack the probe",
           {"tar", "-cf", "image.tar", "-C", std::string(path::parent(program)), "." + program_inside()}));
  TRY(call("import the probe", {subject_.engine, "import", stage_.folder() + "/image.tar", image()}));
  has_image_ = true;
  return {};
}

Task Launcher::start(Trial trial) const {
  if (!subject_.engine.empty()) return {engine_command(trial), stage_.folder()};
  Words words{subject_.runtime};
  if (uses_systemd()) words.emplace_back("--systemd-cgroup");
  append(words, {"run", "--bundle", path::join(stage_.folder(), id_of(trial)), id_of(trial)});
  return {words, stage_.folder()};
}

Task Launcher::start_control(Trial trial) const {
  return {probe_command(sys::program_path(), trial, stage_.control()), stage_.folder()};
}

// A container that has ended is gone already, and a runtime or an engine may call that an error.
Result<> Launcher::clean_up() const {
  if (subject_.engine.empty()) {
    for (const Trial trial : kTrials) std::ignore = call("", {subject_.runtime, "delete", "--force", id_of(trial)});
  }
  if (!has_image_) return {};
  Words remove{subject_.engine, "rm", "--force"};
  for (const Trial trial : kTrials) remove.push_back(id_of(trial));
  std::ignore = call("", remove);
  return call("remove the image " + image(), {subject_.engine, "rmi", image()});
}

}  // namespace cordon::selftest
