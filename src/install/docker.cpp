#include <array>

#include "base/path.h"
#include "base/text.h"
#include "install/engines.h"
#include "install/json_text.h"
#include "json/reader.h"

namespace cordon::install {
namespace {

constexpr std::array<std::string_view, 3> kPathKeys{"runtimes", "cordon", "path"};

struct Registration {
  bool present = false;
  bool is_default = false;
  bool is_shim = false;
  std::string runtime;
};

// dockerd takes a blank file for an empty object.
std::string json_of(const Content& content) {
  std::string_view text = content ? std::string_view(*content) : "";
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  return trim(text).empty() ? "{}\n" : *content;
}

Result<Registration> find_registration(std::string_view text) {
  return json::read(text, json::Mode::kForeign, [](json::Value root) {
    const json::Value entry = root.required()["runtimes"]["cordon"];
    return Registration{.present = static_cast<bool>(entry),
                        .is_default = root["default-runtime"].get<std::string>() == "cordon",
                        .is_shim = !entry["runtimeType"].get<std::string>().empty(),
                        .runtime = entry["path"].get<std::string>()};
  });
}

Result<Content> edit(const Content& content, const std::string& runtime) {
  const std::string text = json_of(content);
  TRY_ASSIGN(const Registration found, find_registration(text));
  if (runtime.empty()) {
    if (!found.present) return content;
    if (found.is_default) return fail("default-runtime: Docker would not start without cordon; change this first");
    return erase_json_member(text, std::span(kPathKeys).first(2));
  }
  if (found.is_shim) return fail("runtimes.cordon.runtimeType: Docker allows no path beside it; remove it");
  if (found.runtime == runtime) return content;
  return set_json_string(text, kPathKeys, runtime);
}

}  // namespace

Result<Change> edit_docker(const std::string& file, const std::string& runtime) {
  TRY_ASSIGN(Content before, read_settings(file));
  TRY_ASSIGN(Content after, in_context(quote(file), edit(before, runtime)));
  return Change{file, std::move(before), std::move(after), std::string(path::parent(file))};
}

Result<std::string> look_up_docker(const std::string& file) {
  TRY_ASSIGN(const Content content, read_settings(file));
  TRY_ASSIGN(const Registration found, in_context(quote(file), find_registration(json_of(content))));
  return found.runtime;
}

}  // namespace cordon::install
