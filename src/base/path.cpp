#include "base/path.h"

#include "base/text.h"

namespace cordon::path {

std::string clean(std::string_view path) {
  std::string cleaned;
  while (!path.empty()) {
    const std::string_view part = take_until(path, '/');
    if (part == "..") {
      if (!cleaned.empty()) cleaned.erase(cleaned.rfind('/'));
    } else if (!part.empty() && part != ".") {
      cleaned.append("/").append(part);
    }
  }
  return cleaned.empty() ? "/" : cleaned;
}

std::string join(std::string_view head, std::string_view tail) {
  if (head.empty() || tail.starts_with('/')) return std::string(tail);
  std::string joined(head);
  if (!tail.empty() && !head.ends_with('/')) joined += '/';
  return joined.append(tail);
}

bool within(std::string_view path, std::string_view folder) {
  if (!path.starts_with(folder)) return false;
  return path.size() == folder.size() || folder == "/" || path[folder.size()] == '/';
}

std::string_view relative_to(std::string_view path, std::string_view folder) {
  path.remove_prefix(folder.size());
  if (path.starts_with('/')) path.remove_prefix(1);
  return path;
}

std::string_view parent(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return {};
  return path.substr(0, slash == 0 ? 1 : slash);
}

std::string_view name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace cordon::path
