#pragma once

#include <string>
#include <string_view>

// Paths as text: nothing here follows a link or touches a file system.
namespace cordon::path {

// Absolute, with no ".", "..", doubled or trailing slash. A relative path counts from "/".
std::string clean(std::string_view path);

// An absolute `tail` replaces `head`.
std::string join(std::string_view head, std::string_view tail);

// Whether `path` is `folder` or lies under it. Both are clean.
bool within(std::string_view path, std::string_view folder);

// What follows `folder` in a path that is within it: "" for the folder itself.
std::string_view relative_to(std::string_view path, std::string_view folder);

// "/" for a top-level name, and "" for a bare name.
std::string_view parent(std::string_view path);
std::string_view name(std::string_view path);

}  // namespace cordon::path
