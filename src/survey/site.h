#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/path.h"
#include "policy/host_policy.h"
#include "survey/walk.h"
#include "survey/windows.h"

namespace cordon::survey {

// One bind, while it is surveyed.
struct Site {
  size_t index = 0;
  HostFile file;
  harden::SourceFacts* facts = nullptr;
  bool is_writable = false;
  std::vector<std::string> skipped;  // folders that the walk stays out of
  std::vector<Window> windows;
  const std::vector<Finding>* findings = nullptr;

  [[nodiscard]] std::string host_path(std::string_view relative) const { return path::join(file.path, relative); }

  void mask(const std::string& path) const {
    facts->guards.push_back({harden::Guard::Kind::kMask, path, {}, harden::Clause::kHost});
  }

  // Or the workload could move it aside and put its own in its place.
  void mask_in_place(const std::string& path) const {
    mask(path);
    if (const auto parent = path::parent(path); !parent.empty()) {
      facts->guards.push_back({harden::Guard::Kind::kPin, std::string(parent), {}, harden::Clause::kHost});
    }
  }
};

// The folders that the host policy exempts from the Git clause.
class Exemptions {
 public:
  explicit Exemptions(const policy::HostPolicy& policy)
      : folders_(policy.git_exempt_folders.begin(), policy.git_exempt_folders.end()) {}

  // By name alone: a link that a workload left must not carry an exemption elsewhere.
  [[nodiscard]] bool covers(const Site& site, const std::string& relative) const {
    if (folders_.empty()) return false;
    const std::string absolute = site.host_path(relative);
    for (std::string_view folder : {std::string_view(relative), std::string_view(absolute)}) {
      for (; !folder.empty() && folder != "/"; folder = path::parent(folder)) {
        if (folders_.contains(folder)) return true;
      }
    }
    return false;
  }

 private:
  std::set<std::string_view> folders_;
};

}  // namespace cordon::survey
