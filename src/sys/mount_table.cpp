#include "sys/mount_table.h"

#include "base/text.h"

namespace cordon::sys {

Result<std::vector<MountEntry>> parse_mount_table(std::string_view text) {
  std::vector<MountEntry> entries;
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    const auto id = parse_integer<uint64_t>(take_until(line, ' '));
    const auto parent_id = parse_integer<uint64_t>(take_until(line, ' '));
    const size_t dash = line.find(" - ");
    if (!id || !parent_id || dash == std::string_view::npos) return fail("read the mount table: a line is malformed");
    std::string_view tail = line.substr(dash + 3);
    line = line.substr(0, dash);
    MountEntry& entry = entries.emplace_back(MountEntry{*id, *parent_id});
    entry.device = take_until(line, ' ');
    entry.escaped_root = take_until(line, ' ');
    entry.escaped_point = take_until(line, ' ');
    entry.options = take_until(line, ' ');
    entry.propagation = line;
    entry.type = take_until(tail, ' ');
    take_until(tail, ' ');
    entry.file_system_options = tail;
  }
  return entries;
}

std::string unescape_mount_path(std::string_view escaped) {
  std::string path;
  for (size_t i = 0; i < escaped.size(); ++i) {
    const auto octal = escaped[i] == '\\' ? parse_integer<uint8_t>(escaped.substr(i + 1, 3), 8) : std::nullopt;
    path += octal ? static_cast<char>(*octal) : escaped[i];
    if (octal) i += 3;
  }
  return path;
}

bool has_option(std::string_view options, std::string_view option) {
  while (!options.empty()) {
    if (take_until(options, ',') == option) return true;
  }
  return false;
}

}  // namespace cordon::sys
