#pragma once

#include <span>
#include <string>
#include <string_view>

namespace cordon::policy {

// A named set of read-only grants. Each field is words with spaces between. A path may start with "~" or "$NAME" and
// have "*" in one name, and is left out where the host lacks it.
struct Preset {
  std::string_view name;
  std::string_view summary;
  std::string_view paths;
  // Settings, shown without the files that the host keeps from other users: the invoker may be root.
  std::string_view public_paths;
  std::string_view variables;  // passed from the invoker
};

std::span<const Preset> presets();
const Preset* find_preset(std::string_view name);
std::string preset_names();

// What comes with `allow_network`.
const Preset& network_preset();

}  // namespace cordon::policy
