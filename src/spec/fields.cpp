#include "spec/fields.h"

#include "base/path.h"
#include "base/text.h"
#include "spec/parse.h"

namespace cordon::spec {
namespace {

// To the kernel the next one, (uid_t)-1, means "leave it as it is", which would leave root.
constexpr uint32_t kHighestId = UINT32_MAX - 1;

IdRange read_id_range(json::Value value) {
  IdRange range{.inside = read_id(value["containerID"]), .outside = read_id(value["hostID"])};
  value["size"].required().read(range.count, 1, UINT32_MAX - std::max(range.inside, range.outside));
  return range;
}

}  // namespace

int choose(json::Value value, std::span<const Choice> choices) {
  const auto name = value.as<std::string_view>();
  for (const Choice& entry : choices) {
    if (entry.name == name) return entry.number;
  }
  Strings names;
  for (const Choice& entry : choices) names.emplace_back(entry.name);
  value.fail("{} is not one of {}", quote(name), join(names, ", "));
  return choices.front().number;
}

uint32_t read_id(json::Value value) {
  uint32_t id = kHighestId;
  value.required().read(id, 0, kHighestId);
  return id;
}

std::string read_absolute_path(json::Value value) {
  auto text = value.as<std::string>();
  if (!text.starts_with('/')) value.fail_expecting("an absolute path");
  return text;
}

std::string read_host_path(json::Value value, std::string_view bundle) {
  const auto text = value.as<std::string_view>();
  if (text.empty()) value.fail_expecting("a path");
  const std::string joined = path::join(bundle, text);
  // Where ".." leads depends on links, so only the kernel can resolve it.
  return (joined + "/").find("/../") == std::string::npos ? path::clean(joined) : joined;
}

std::string read_variable(json::Value value) {
  auto text = value.as<std::string>();
  // The message leaves out the text, which may be a secret.
  if (text.starts_with('=') || text.find('=') == std::string::npos) value.fail("expected NAME=VALUE");
  return text;
}

std::vector<IdRange> read_id_mappings(json::Value value) {
  constexpr size_t kMost = 340;
  std::vector<IdRange> ranges = value.list(read_id_range);
  if (ranges.size() > kMost) value.fail("has {} ranges, and Linux allows {}", ranges.size(), kMost);
  return ranges;
}

std::vector<unsigned> read_cpu_list(json::Value value) {
  return value.take(parse_cpu_list(value.get<std::string_view>()));
}

}  // namespace cordon::spec
