#pragma once

#include <optional>
#include <string>

#include "base/result.h"

// A change to one settings file, worked out in full before anything is written.
namespace cordon::install {

// Nothing stands for a file that does not exist.
using Content = std::optional<std::string>;

struct Change {
  std::string path;
  Content before;
  Content after;
  std::string backup_folder;  // "" for no backup; never a drop-in folder, where the engine might read the backup too

  [[nodiscard]] bool empty() const { return before == after; }
};

Result<Content> read_settings(const std::string& path);

// Writes through a link, and keeps the mode, owner and extended attributes. Gives the backup's path, or "".
Result<std::string> apply(const Change& change);

// The lines that go, each after "-", and those that come, after "+".
std::string difference(const Change& change);

// "\r\n" if the text uses it, else "\n".
std::string_view line_ending(std::string_view text);

}  // namespace cordon::install
