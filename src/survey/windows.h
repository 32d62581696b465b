#pragma once

#include <string>
#include <vector>

#include "harden/bind.h"
#include "survey/host_path.h"

namespace cordon::survey {

// A part of the host that a bind shows. A bind has one for each path of its source and of each submount.
struct Window {
  std::string host_path;
  std::string prefix;  // where that is in the bind
  sys::BorrowedFd source;
  harden::SourceFacts* facts = nullptr;
  bool is_guarded = false;  // writable, and not exempt from the Git clause
};

// Turns host paths into guards, in every bind that could change them. A path that no bind shows is left alone.
class Windows {
 public:
  void add(Window window) { windows_.push_back(std::move(window)); }
  [[nodiscard]] bool show(std::string_view path) const;

  Result<> guard(std::string_view path);
  Result<> guard_way(const Route& route);

  // Also makes read-only each bind of something inside `path`.
  Result<> guard_all_of(std::string_view path);
  static Result<> guard_whole(const Window& window);

  void note_missing(std::string_view path);

  // Every bind that shows a path adds to the work on it. Past the limit, notes are lost too.
  [[nodiscard]] Result<> expect_within_limit() const;

 private:
  static Result<> guard_in(const Window& window, std::string relative);

  // Calls `use` with each guarded window that shows `path`, and the path from the top of its bind.
  template <class Use>
  Result<> each_showing(std::string_view path, Use use);

  std::vector<Window> windows_;
  uint64_t uses_ = 0;
};

}  // namespace cordon::survey
