#include "ops/describe.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "json/writer.h"
#include "spec/parse.h"
#include "sys/file.h"

namespace cordon::ops {
namespace {

// Not getpwuid, which would load the host's libraries into a static program.
std::string user_name(uint32_t uid) {
  if (uid == 0) return "root";
  const std::string passwd = sys::read_file(sys::kCwd, "/etc/passwd").value_or("");
  for (std::string_view line : split(passwd, '\n')) {
    const std::string_view name = take_until(line, ':');
    take_until(line, ':');
    if (parse_integer<uint32_t>(take_until(line, ':')) == uid) return std::string(name);
  }
  return cordon::format("#{}", uid);
}

void write_oci_fields(json::Writer& out, const ContainerId& id, const store::State& state, std::string_view status,
                      pid_t pid) {
  out.field("ociVersion", state.oci_version.empty() ? spec::kOciVersion : std::string_view(state.oci_version));
  out.field("id", id.text()).field("pid", pid).field("status", status).field("bundle", state.bundle);
  if (!state.annotations.empty()) out.field("annotations", state.annotations);
}

void write_container(json::Writer& out, const Container& container) {
  const store::State& state = container.state;
  write_oci_fields(out.begin_object(), container.id, state, name_of(container.status), container.pid());
  out.field("rootfs", state.rootfs);
  if (!state.created.empty()) out.field("created", state.created).field("owner", user_name(state.owner));
  out.begin_array("overrides");
  for (const harden::Override& entry : state.overrides) {
    out.begin_object().field("clause", name_of(entry.clause)).field("field", entry.field);
    out.field("requested", entry.requested).field("effective", entry.effective).field("reason", entry.reason);
    out.end_object();
  }
  out.end_array().end_object();
}

using Row = std::array<std::string, 6>;

std::string aligned(std::span<const Row> rows) {
  std::array<size_t, std::tuple_size_v<Row>> widths{};
  for (const Row& row : rows) {
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (size_t column = 0; column + 1 < row.size(); ++column) {
      text += row[column] + std::string(widths[column] - row[column].size() + 3, ' ');
    }
    text += row.back() + '\n';
  }
  return text;
}

}  // namespace

std::string hook_state(const ContainerId& id, const store::State& state, std::string_view status, pid_t pid) {
  json::Writer out;
  write_oci_fields(out.begin_object(), id, state, status, pid);
  return out.end_object().take();
}

std::string state_json(const Container& container) {
  json::Writer out(json::Writer::Layout::kIndented);
  write_container(out, container);
  return out.take();
}

Result<std::vector<Container>> list(const Context& context) {
  TRY_ASSIGN(const auto ids, store::list_ids(context.root));
  std::vector<Container> containers;
  for (const ContainerId& id : ids) {
    auto found = look_up(context, id);
    if (!found) {
      context.on_warning(cordon::format("list container {}: {}", id.text(), found.error().message));
    } else if (std::optional<Container>& container = *found) {
      container->folder.close();  // or a few hundred containers would use up the descriptors
      container->guardian.reset();
      containers.push_back(std::move(*container));
    }
  }
  return containers;
}

std::string list_json(std::span<const Container> containers) {
  json::Writer out;
  out.begin_array();
  for (const Container& container : containers) write_container(out, container);
  return out.end_array().take();
}

std::string list_table(std::span<const Container> containers) {
  std::vector<Row> rows{{"ID", "PID", "STATUS", "BUNDLE", "CREATED", "OWNER"}};
  for (const Container& each : containers) {
    rows.push_back({each.id.text(), std::to_string(each.pid()), std::string(name_of(each.status)),
                    printable(each.state.bundle), each.state.created, user_name(each.state.owner)});
  }
  return aligned(rows);
}

Result<std::vector<pid_t>> processes(const Container& container) {
  if (!container.guardian) return std::vector<pid_t>();
  TRY_ASSIGN(auto pids, container.cgroup().processes());
  std::ranges::sort(pids);
  return pids;
}

}  // namespace cordon::ops
