#pragma once

#include <string>
#include <string_view>

#include "install/change.h"
#include "install/toml.h"

// Cordon's part of a TOML file lies between two comment lines, so the rest is never rewritten.
namespace cordon::install {

struct TomlFile {
  std::string path;
  Content content;
  toml::Settings settings;

  static Result<TomlFile> read(const std::string& path);

  // The settings, leaving out those between the comment lines.
  [[nodiscard]] Result<toml::Settings> outside_block() const;
};

struct Block {
  toml::Key entry;    // the runtime's table or value
  toml::Key program;  // where in it the runtime's path is
  toml::Key spare;    // a value outside the entry that the block may also hold
  std::string text;   // "" to remove the block
};

// The file with the block added, replaced or removed, and nothing if that leaves it empty. It fails where any
// other setting would change. An entry outside the comment lines is never touched, and must already be as wanted.
Result<Content> put_block(const TomlFile& file, const Block& block);

}  // namespace cordon::install
