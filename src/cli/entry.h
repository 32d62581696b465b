#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

// What each `main` needs of its own process.
namespace cordon::cli {

// Call it first. Refuses to run set-uid, fills closed standard descriptors, and leaves every signal at its default,
// with only SIGPIPE blocked.
Result<> enter_process();

Result<std::string> working_folder();

// An empty path stays empty.
Result<std::string> absolute_path(const std::string& path);

Result<> print(std::string_view text);

}  // namespace cordon::cli
