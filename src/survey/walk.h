#pragma once

#include <string>
#include <vector>

#include "sys/fd.h"

namespace cordon::survey {

inline constexpr uint64_t kMostEntries = 5'000'000;

struct Finding {
  enum class Kind {
    kDotGit,      // of any type
    kGitFolder,   // has the names that a git directory has
    kLinkInGit,   // a link somewhere under one of those
    kSocket,      // or FIFO
    kUserState,   // not entered
    kUnreadable,  // a folder that we may not list or enter
  };
  std::string path;  // from the top, which is ""
  Kind kind = Kind::kDotGit;
  auto operator<=>(const Finding&) const = default;
};

// Lists everything under `top`, whose resolved path is `top_path`, and follows no link. It does not enter `skipped`.
// The findings are sorted. A big tree takes a second thread, which is gone when this returns.
Result<std::vector<Finding>> walk(sys::BorrowedFd top, const std::string& top_path,
                                  const std::vector<std::string>& skipped, uint64_t most_entries = kMostEntries);

}  // namespace cordon::survey
