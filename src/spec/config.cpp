#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "spec/fields.h"
#include "spec/parse.h"

namespace cordon::spec {
namespace {

// Semantic versioning: three numbers, then perhaps a pre-release or a build.
bool is_version_one(std::string_view version) {
  std::string_view numbers = version.substr(0, version.find_first_of("-+"));
  return take_until(numbers, '.') == "1" && parse_integer<unsigned>(take_until(numbers, '.')) &&
         parse_integer<unsigned>(numbers);
}

std::string read_version(json::Value value) {
  auto version = value.as<std::string>();
  if (!is_version_one(version)) value.fail_expecting("a 1.x version of the OCI runtime spec, like \"1.3.0\"");
  return version;
}

std::string read_uts_name(json::Value value) {
  constexpr size_t kLongest = 64;
  auto name = value.get<std::string>();
  if (name.size() > kLongest) value.fail("has {} bytes, and Linux allows {}", name.size(), kLongest);
  return name;
}

Mount read_mount(json::Value value, std::string_view bundle) {
  const auto destination = value["destination"].as<std::string_view>();
  if (destination.empty()) value["destination"].fail_expecting("a path");
  Mount mount{.destination = path::clean(destination),
              .type = value["type"].get<std::string>(),
              .options = read_mount_options(value["options"]),
              .uid_mappings = read_id_mappings(value["uidMappings"]),
              .gid_mappings = read_id_mappings(value["gidMappings"])};
  mount.options.bind |= mount.type == "bind";
  mount.source = mount.options.bind ? read_host_path(value["source"], bundle) : value["source"].get<std::string>();
  if (mount.uid_mappings.empty() != mount.gid_mappings.empty()) {
    value[mount.uid_mappings.empty() ? "uidMappings" : "gidMappings"].fail("give both uidMappings and gidMappings");
  }
  if (!mount.uid_mappings.empty() && mount.options.id_map == MountOptions::IdMap::kNone) {
    mount.options.id_map = MountOptions::IdMap::kTop;
  }
  return mount;
}

Hook read_hook(json::Value value) {
  Hook hook{.path = read_absolute_path(value["path"]),
            .args = value["args"].get<Strings>(),
            .env = value["env"].list(read_variable)};
  value["timeout"].read(hook.timeout_seconds, 1);
  return hook;
}

Hooks read_hooks(json::Value value) {
  return {.prestart = value["prestart"].list(read_hook),
          .create_runtime = value["createRuntime"].list(read_hook),
          .create_container = value["createContainer"].list(read_hook),
          .start_container = value["startContainer"].list(read_hook),
          .poststart = value["poststart"].list(read_hook),
          .poststop = value["poststop"].list(read_hook)};
}

Spec read_config(json::Value value, std::string_view bundle) {
  Spec spec;
  spec.oci_version = read_version(value["ociVersion"]);
  spec.root_path = read_host_path(value["root"]["path"], bundle);
  value["root"]["readonly"].read(spec.root_read_only);
  spec.process = read_process(value["process"].required());
  spec.hostname = read_uts_name(value["hostname"]);
  spec.domainname = read_uts_name(value["domainname"]);
  spec.mounts = value["mounts"].list([&](json::Value mount) { return read_mount(mount, bundle); });
  spec.hooks = read_hooks(value["hooks"]);
  value["annotations"].read(spec.annotations);
  if (spec.annotations.contains("")) value["annotations"].fail("a key is empty");
  read_linux(value["linux"], spec);
  for (Strings* part : {&spec.process.unapplied_fields, &spec.resources.unapplied_fields}) {
    for (std::string& field : std::exchange(*part, {})) spec.unapplied_fields.push_back(std::move(field));
  }
  return spec;
}

template <class Read>
Result<std::invoke_result_t<Read, json::Value>> parse(std::string_view text, Read read_root) {
  if (text.size() > kLargestConfig.count) return fail("the JSON is larger than {}", kLargestConfig.text());
  return json::read(text, json::Mode::kForeign, read_root);
}

}  // namespace

Result<Spec> parse_config(std::string_view text, std::string_view bundle) {
  return parse(text, [&](json::Value root) { return read_config(root, bundle); });
}

Result<Process> parse_process(std::string_view text) { return parse(text, read_process); }
Result<Resources> parse_resources(std::string_view text) { return parse(text, read_resources); }

}  // namespace cordon::spec
